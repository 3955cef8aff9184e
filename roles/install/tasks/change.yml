---
- name: Enter under the host's lock
  block:
    - name: Drop the marker of an init or join that is over
      nodename.kube.step:
        do: install.drop_markers
      become: true
      when: __resolve_node.plan.drop_markers

    - name: Initialise the cluster
      nodename.kube.step:
        do: install.init
      become: true
      when: __resolve_node.plan.init

    - name: Lock the control planes, and keep the locks through the drain
      ansible.builtin.include_role:
        name: nodename.kube.resolve
        tasks_from: lock
      vars:
        __resolve_before: drain
      when: __resolve_node.plan.drain or __resolve_node.plan.remove_member

    - name: Drain the Node that an interrupted join left
      nodename.kube.step:
        do: install.drain
      delegate_to: "{{ __resolve_node.via }}"
      become: true
      when: __resolve_node.plan.drain

    - name: Make sure whose etcd member it is
      ansible.builtin.include_role:
        name: nodename.kube.rolling
        tasks_from: before_leaving_etcd
      when: __resolve_node.plan.remove_member

    - name: Remove the etcd member that an interrupted join left
      nodename.kube.step:
        do: install.remove_member
      delegate_to: "{{ __resolve_node.via }}"
      become: true
      when: __resolve_node.plan.remove_member

    - name: Join the cluster
      ansible.builtin.include_tasks: join.yml
      when: __resolve_node.plan.join

    - name: Put back the static pods that were set aside to start the join over
      nodename.kube.step:
        do: join.put_back
      become: true
      when: __resolve_node.plan.put_back
  always:
    - name: Unlock the host
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: unlock
