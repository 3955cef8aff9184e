---
galaxy_info:
  standalone: false
  description: Drain Nodes for the AWS events in an SQS queue
dependencies: []
