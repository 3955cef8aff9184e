"""The playbook image."""
