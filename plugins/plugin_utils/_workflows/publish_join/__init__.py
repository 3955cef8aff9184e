"""The playbook publish_join."""
