"""Which name a host has, and whose Node is whose."""
