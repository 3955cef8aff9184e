---
- name: Lock the control planes
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: lock

- name: Record and drain
  block:
    - name: Record the Node
      ansible.builtin.import_tasks: record.yml

    - name: Set the user's files aside
      nodename.kube.step:
        do: stash
      become: true
      when: __resolve_node.plan.join

    - name: Keep the locks through the drain
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: lock
      vars:
        __resolve_next: drain

    - name: Drain the old Node
      nodename.kube.step:
        do: drain_old
      delegate_to: "{{ __resolve_node.via }}"
      become: true
      when: __resolve_node.plan.drain
  rescue:
    - name: Drop the record, as nothing was destroyed
      nodename.kube.step:
        do: call_off
      become: true
      when: not __resolve_node.plan.resumed

    - name: Stop the rename
      ansible.builtin.fail:
        msg: "{{ ansible_failed_result.msg }}"

- name: Leave and join again
  when: __resolve_node.plan.join
  block:
    - name: Record what changed during the drain
      ansible.builtin.import_tasks: record.yml

    - name: Make sure of the locks
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: lock

    - name: Remove the etcd member
      nodename.kube.step:
        do: remove_etcd_member
      delegate_to: "{{ __resolve_node.via }}"
      become: true
      when: __resolve_node.plan.evict_member

    - name: Stop the kubelet and drop the old identity
      nodename.kube.step:
        do: leave
      become: true

    - name: Replace the old Node
      nodename.kube.step:
        do: replace_node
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

- name: Put back the user's static pods
  nodename.kube.step:
    do: put_back
  become: true

- name: Read the joined host
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: inspect

- name: Wait until the new Node is Ready
  nodename.kube.step:
    do: wait_for_host
    target: rename
  delegate_to: "{{ __resolve_node.via }}"
  become: true

- name: Restore the labels and the cordon
  nodename.kube.step:
    do: restore_node
  delegate_to: "{{ __resolve_node.via }}"
  become: true

- name: Verify the name
  nodename.kube.step:
    do: verify_name

- name: Drop the record
  nodename.kube.step:
    do: drop_record
  become: true
