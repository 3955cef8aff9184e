"""What a run tells of itself: the plan that --check ends with, and how far a rollout has come."""
