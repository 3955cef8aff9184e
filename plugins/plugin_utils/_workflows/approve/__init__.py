"""The playbook approve."""
