"""The playbook names."""
