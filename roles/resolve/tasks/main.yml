---
# Tagged always, or --tags would run another playbook without the names.
- name: Decide each host's node name
  tags: [always]
  block:
    - name: Read the hosts and the cluster
      ansible.builtin.import_tasks: gather.yml

    - name: Decide and check the names # noqa: run-once[task]
      nodename.kube.step:
        do: resolve.decide
      run_once: true
      any_errors_fatal: true
      register: __resolve_fleet

    - name: Take this host's result
      nodename.kube.step:
        do: resolve.take_result
      register: __resolve_node
      no_log: true

    # A module's facts would lose to kubespray's role defaults, or expire with the fact cache.
    - name: Set kube_node_name # noqa: var-naming[no-role-prefix]
      ansible.builtin.set_fact:
        kube_node_name: "{{ __resolve_node.name }}"
        kube_override_hostname: "{{ __resolve_node.name }}"
        nodename_kubelet_flags: "{{ __resolve_node.flags }}"
      when: __resolve_node.left_out is not defined
