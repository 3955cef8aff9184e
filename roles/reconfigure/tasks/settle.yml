---
- name: Wait for the component, or restore its previous files
  nodename.kube.step:
    do: reconfigure.settle
  become: true
  when: __resolve_node.plan.settle

- name: Read the hosts and the cluster again
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: decide
