"""What a drain would do to the pods, and which disruption budgets are in its way."""
