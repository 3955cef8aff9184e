"""The Kubernetes API and its Nodes."""
