"""The playbook audit."""
