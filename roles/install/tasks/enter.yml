---
- name: Initialise the cluster
  nodename.kube.step:
    do: init
  become: true
  when: __resolve_node.plan.init

- name: Remove the etcd member that an interrupted join left
  nodename.kube.step:
    do: remove_etcd_member
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  when: __resolve_node.plan.evict_member

- name: Join the cluster
  ansible.builtin.include_tasks: join.yml
  when: __resolve_node.plan.join

- name: Put back the static pods that were set aside to start the join over
  nodename.kube.step:
    do: put_back
  become: true
  when: __resolve_node.plan.put_back

- name: Wait until the Node has registered under its name
  nodename.kube.step:
    do: wait_for_node
    target: registered
  become: true
  when: __resolve_node.plan.wait
