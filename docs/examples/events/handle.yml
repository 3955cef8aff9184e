---
# ansible-rulebook copies the playbook that it runs, and the collection's own needs the files beside it.
- name: Handle the queue
  ansible.builtin.import_playbook: nodename.kube.events
