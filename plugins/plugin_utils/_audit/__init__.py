"""The audit's checks, its table and its report."""
