"""The playbook rename."""
