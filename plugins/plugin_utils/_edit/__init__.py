"""YAML and flag files, edited in place."""
