---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Approves the kubelets' serving requests (internal)
    description:
      - Serves the playbooks only. Run C(nodename.kube.approve), which takes the options of the role C(resolve).
