"""The playbook remove, and the removal of dead Nodes that prune and install share."""
