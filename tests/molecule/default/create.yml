---
- name: Create
  hosts: kube_control_plane
  gather_facts: false
  tasks:
    - name: Lay out the hosts and start their metadata server
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", "{{ playbook_dir }}/hosts.py", up, "{{ sandbox }}"]
      environment:
        PYTHONPATH: "{{ playbook_dir }}/../../..:{{ playbook_dir }}/../../../.collections"
      changed_when: true
