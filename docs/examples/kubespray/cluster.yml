---
# ansible-playbook -i inventory.ini --become cluster.yml
# The same import goes ahead of scale, upgrade_cluster and remove_node.
- name: Decide the node names
  ansible.builtin.import_playbook: nodename.kube.names

- name: Run kubespray, installed as a collection
  ansible.builtin.import_playbook: kubernetes_sigs.kubespray.cluster
