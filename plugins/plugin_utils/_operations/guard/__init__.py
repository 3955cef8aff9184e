"""The guard, through which every harmful act goes."""
