---
# Copy this to /etc/nodename/cluster.yml on the machine that runs the units beside it.
nodename_kubeconfig: /etc/nodename/kubeconfig
nodename_aws_region: eu-west-1
nodename_join_parameter: /kube/prod/join
nodename_join_kms_key: alias/kube/prod/join
nodename_queue_url: https://sqs.eu-west-1.amazonaws.com/123456789012/workers-Queue
nodename_events_prune: true
