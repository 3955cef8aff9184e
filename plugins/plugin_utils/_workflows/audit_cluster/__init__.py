"""The playbook audit_cluster."""
