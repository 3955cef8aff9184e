"""The playbook prune."""
