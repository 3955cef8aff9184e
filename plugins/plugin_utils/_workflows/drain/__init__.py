"""The playbooks drain and uncordon, and a host's own maintenance."""
