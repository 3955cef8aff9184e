"""The playbook renew."""
