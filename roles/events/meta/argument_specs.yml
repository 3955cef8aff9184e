---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Handle the AWS events in an SQS queue
    description:
      - Drains the Nodes of instances that are about to go, completes their lifecycle hooks and deletes the
        messages. Runs once, whatever the play's hosts.
      - Also takes the options of the role C(nodename.kube.drain), but for its targets, and of the role C(nodename.kube.resolve).
    options:
      nodename_queue_url:
        description: The URL of the SQS queue.
        type: raw
      nodename_queue_time:
        description: How long to keep polling. With 0, the run ends when the queue is empty.
        type: raw
        default: 0
