"""The steps of a join, and what a plan needs to know of one."""
