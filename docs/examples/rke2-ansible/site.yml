---
# ansible-playbook -i inventory.yml site.yml
# To give new Nodes their providerID too, import nodename.kube.configure first.
- name: Decide the node names
  ansible.builtin.import_playbook: nodename.kube.names

- name: Install RKE2
  hosts: rke2_cluster
  become: true
  tasks:
    - name: Run the role
      ansible.builtin.include_role:
        name: rancherfederal.rke2_ansible.rke2
