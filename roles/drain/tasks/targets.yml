---
- name: List the targets # noqa: run-once[task]
  nodename.kube.step:
    do: drain.list_targets
    leaving_only: "{{ __drain_operation == 'drain' }}"
  run_once: true
  register: __drain_targets
  vars:
    __resolve_workflow: drain

- name: Act on the targets # noqa: run-once[task]
  when: (__drain_targets.targets + __drain_targets.event_ids) | length > 0
  run_once: true
  block:
    - name: Read the targets that are inventory hosts
      nodename.kube.step:
        do: drain.inspect_target
        host: "{{ __drain_host }}"
      loop: "{{ __drain_targets.hosts.values() | unique }}"
      loop_control:
        loop_var: __drain_host
      delegate_to: "{{ __drain_host | default(inventory_hostname) }}"
      become: "{{ hostvars[__drain_host | default(inventory_hostname)].nodename_root | default('/') | trim == '/' }}"
      register: __drain_hosts
      no_log: "{{ ansible_verbosity > 0 }}"

    - name: Read the Nodes
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: cluster
      vars:
        __resolve_workflow: drain

    - name: Match every target to one Node
      nodename.kube.step:
        do: drain.match_targets
      register: __drain_nodes

    - name: Run the {{ __drain_operation }}
      nodename.kube.step:
        do: drain.{{ __drain_operation }}_targets
      delegate_to: "{{ __drain_nodes.via | default(inventory_hostname) }}"
      become: true
