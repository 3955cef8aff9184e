---
- name: Remove a Node under its host's lock # noqa: run-once[task]
  run_once: true
  block:
    - name: Show how far the run has come
      nodename.kube.step:
        do: remove.progress
        node: "{{ __remove_node.name }}"

    - name: Lock the host
      nodename.kube.step:
        do: remove.lock_host
      delegate_to: "{{ __remove_node.host }}"
      become: true
      register: __remove_lock

    - name: Lock the control planes
      nodename.kube.step:
        do: remove.lock_control_planes
        node: "{{ __remove_node.name }}"
      delegate_to: "{{ __remove_plan.via }}"
      become: true
      register: __remove_lease
      when: __remove_node.control_plane

    - name: Drain the Node
      nodename.kube.step:
        do: remove.drain
        node: "{{ __remove_node.name }}"
      delegate_to: "{{ __remove_plan.via }}"
      become: true

    - name: Wait until its volumes are detached
      nodename.kube.step:
        do: remove.wait_for_volumes
        node: "{{ __remove_node.name }}"
      delegate_to: "{{ __remove_plan.via }}"
      become: true

    - name: Remove the etcd member
      nodename.kube.step:
        do: remove.remove_member
        node: "{{ __remove_node.name }}"
      delegate_to: "{{ __remove_plan.etcd_via }}"
      become: true
      when: __remove_node.member

    - name: Stop the kubelet and reset the host
      nodename.kube.step:
        do: remove.reset
        node: "{{ __remove_node.name }}"
      delegate_to: "{{ __remove_node.host }}"
      become: true

    - name: Delete the agent's node password
      nodename.kube.step:
        do: remove.delete_password
        node: "{{ __remove_node.name }}"
      delegate_to: "{{ __remove_plan.via }}"
      become: true
      when: __remove_node.agent

    - name: Delete the Node
      nodename.kube.step:
        do: remove.delete
        node: "{{ __remove_node.name }}"
      delegate_to: "{{ __remove_plan.via }}"
      become: true
  always:
    - name: Unlock the control planes
      nodename.kube.step:
        do: remove.unlock_control_planes
      delegate_to: "{{ __remove_plan.via }}"
      become: true
      register: __remove_lease
      when: __remove_lease.held is defined

    - name: Unlock the host
      nodename.kube.step:
        do: remove.unlock_host
      delegate_to: "{{ __remove_node.host }}"
      become: true
      register: __remove_lock
      when: __remove_lock.held is defined
