"""The playbook events: AWS events from an SQS queue."""
