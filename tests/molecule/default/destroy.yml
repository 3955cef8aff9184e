---
- name: Destroy
  hosts: kube_control_plane
  gather_facts: false
  tasks:
    - name: Stop the metadata server and remove the hosts
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", "{{ playbook_dir }}/hosts.py", down, "{{ sandbox }}"]
      environment:
        PYTHONPATH: "{{ playbook_dir }}/../../..:{{ playbook_dir }}/../../../.collections"
      changed_when: true
