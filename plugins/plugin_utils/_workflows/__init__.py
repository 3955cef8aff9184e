"""What each playbook needs, checks and does: one package each."""
