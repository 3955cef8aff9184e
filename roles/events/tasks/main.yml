---
- name: Handle the queue # noqa: run-once[task]
  run_once: true
  vars:
    __resolve_workflow: events
  block:
    # The playbook's check of --limit looks for this variable.
    - name: Check the settings
      nodename.kube.step:
        do: events.check_settings
      register: __drain_targets # noqa: var-naming[no-role-prefix]

    - name: Read the Nodes
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: cluster

    - name: Choose the way to the Kubernetes API
      nodename.kube.step:
        do: events.choose_route
      register: __events_route

    - name: Handle the messages
      nodename.kube.step:
        do: events.handle_queue
      delegate_to: "{{ __events_route.via | default(inventory_hostname) }}"
      become: true
