---
# ansible-playbook -i inventory.ini site.yml
# To give new Nodes their providerID too, import nodename.kube.configure first.
- name: Decide the node names
  ansible.builtin.import_playbook: nodename.kube.names

- name: Install RKE2
  hosts: k8s_cluster
  become: true
  tasks:
    - name: Run the role
      ansible.builtin.include_role:
        name: lablabs.rke2
