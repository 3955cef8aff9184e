"""The playbook upgrade."""
