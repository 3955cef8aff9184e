---
- name: Show how far the run has come # noqa: run-once[task]
  nodename.kube.step:
    do: preview.progress
  run_once: true

- name: Upgrade under the host's lock
  block:
    - name: Lock the host
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: lock
      vars:
        __resolve_takes_down: false
        __resolve_before: pause

    - name: Work out what is left to do, from the host and the cluster as they are now
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: decide
      vars:
        __resolve_workflow: upgrade

    - name: Upgrade the host
      ansible.builtin.include_tasks: host.yml
      when: __resolve_node.plan.pending
  always:
    - name: Unlock the host
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: unlock

- name: End the batch
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: end_batch
