"""`make bench`: this collection beside its peers, in one run. docs/performance.md explains the method."""
