---
- name: Show how far the run has come # noqa: run-once[task]
  nodename.kube.step:
    do: preview.progress
  run_once: true

- name: Rename under the host's lock
  block:
    - name: Lock the host
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: lock
      vars:
        __resolve_takes_down: false

    - name: Work out what is left to do
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: decide
      vars:
        __resolve_workflow: rename

    - name: Call off a rename that has destroyed nothing
      ansible.builtin.include_tasks: call_off.yml
      when: __resolve_node.plan.call_off and not __resolve_node.check

    - name: Rename the host
      ansible.builtin.include_tasks: host.yml
      when: __resolve_node.plan.pending and not __resolve_node.check
  always:
    - name: Unlock the host
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: unlock

- name: End the batch
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: end_batch
