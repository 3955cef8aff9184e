"""The tasks drain_host and uncordon_host."""
