"""The playbook install."""
