"""A host's disk and processes: reading, writing and locking them."""
