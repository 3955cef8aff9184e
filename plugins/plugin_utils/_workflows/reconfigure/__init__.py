"""The playbook reconfigure."""
