"""All that differs between the tools that set up a kubelet."""
