"""Settings, hosts, clusters and findings as plain data. Nothing here does I/O."""
