"""The metadata service, the EC2 API and AWS events."""
