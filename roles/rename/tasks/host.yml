---
- name: Lock the control planes
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: lock

- name: Record and drain
  block:
    - name: Read what carries over
      nodename.kube.step:
        do: rename.read_node
        drained: false
      delegate_to: "{{ __resolve_node.via }}"
      become: true
      register: __rename_record

    - name: Save the record on the host
      nodename.kube.step:
        do: rename.save_record
      become: true
      when: __resolve_node.plan.has_old_node

    - name: Set the user's files aside
      nodename.kube.step:
        do: rename.set_aside
      become: true
      when: __resolve_node.plan.join and __resolve_node.plan.by_kubeadm

    - name: Drain the old Node
      ansible.builtin.import_role:
        name: nodename.kube.rolling
        tasks_from: drain
      when: __resolve_node.plan.drain
  rescue:
    - name: Drop the record, as nothing was destroyed
      nodename.kube.step:
        do: rename.call_off
      become: true
      when: not __resolve_node.plan.resumed

    - name: Stop the rename
      ansible.builtin.fail:
        msg: "{{ ansible_failed_result.msg }}"

- name: Read what carries over again, as it may have changed during the drain
  nodename.kube.step:
    do: rename.read_node
    drained: true
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  register: __rename_record

- name: Bring the record up to date
  nodename.kube.step:
    do: rename.save_record
  become: true
  when: __resolve_node.plan.has_old_node

- name: Make sure of the locks
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: lock

- name: Leave, and write the new name
  when: __resolve_node.plan.join
  block:
    - name: Make sure whose etcd member it is
      ansible.builtin.include_role:
        name: nodename.kube.rolling
        tasks_from: before_leaving_etcd
      when: __resolve_node.plan.remove_member

    - name: Remove the etcd member
      nodename.kube.step:
        do: rename.remove_member
      delegate_to: "{{ __resolve_node.via }}"
      become: true
      when: __resolve_node.plan.remove_member

    - name: Stop the kubelet and drop the old identity
      nodename.kube.step:
        do: rename.leave
      become: true

    - name: Replace the old Node
      nodename.kube.step:
        do: rename.replace_node
      delegate_to: "{{ __resolve_node.via }}"
      become: true

    - name: Read the host again
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: inspect

    - name: Configure the kubelet
      ansible.builtin.import_role:
        name: nodename.kube.kubelet
        tasks_from: apply

- name: Join through kubeadm
  when: __resolve_node.plan.join and __resolve_node.plan.by_kubeadm
  block:
    - name: Configure kubeadm
      ansible.builtin.import_role:
        name: nodename.kube.kubeadm
        tasks_from: apply

    - name: Configure kube-proxy
      ansible.builtin.import_role:
        name: nodename.kube.kube_proxy
        tasks_from: apply

    - name: Join under the new name
      ansible.builtin.import_role:
        name: nodename.kube.install
        tasks_from: join

- name: Join as an agent
  when: __resolve_node.plan.join and not __resolve_node.plan.by_kubeadm
  block:
    - name: Delete the node passwords of both names
      nodename.kube.step:
        do: rename.free_passwords
      delegate_to: "{{ __resolve_node.via }}"
      become: true

    - name: Start the agent under the new name
      nodename.kube.step:
        do: rename.start_agent
      become: true

- name: Put back the user's static pods
  nodename.kube.step:
    do: join.put_back
  become: true
  when: __resolve_node.plan.by_kubeadm

- name: Read the joined host
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: inspect

- name: Wait until the new Node is Ready
  ansible.builtin.import_role:
    name: nodename.kube.rolling
    tasks_from: wait

- name: Restore the labels, and uncordon
  ansible.builtin.import_role:
    name: nodename.kube.rolling
    tasks_from: uncordon

- name: Verify the name
  nodename.kube.step:
    do: rename.verify

- name: Drop the record
  nodename.kube.step:
    do: rename.drop_record
  become: true
