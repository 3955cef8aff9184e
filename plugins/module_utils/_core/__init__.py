"""Rules and plumbing that everything else uses."""
