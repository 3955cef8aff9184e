---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Take hosts down in turn (internal)
    description:
      - Serves the playbooks C(nodename.kube.upgrade), C(nodename.kube.rename) and C(nodename.kube.remove)
        only.
    options:
      nodename_tasks_before_drain:
        description: A [task file](hooks.md) that runs for each host just before its Node is drained.
        type: raw
      nodename_tasks_before_uncordon:
        description: A [task file](hooks.md) that runs for each host when its Node is Ready again.
        type: raw
      nodename_tasks_after_uncordon:
        description: A [task file](hooks.md) that runs for each host after its Node is uncordoned.
        type: raw
