---
# In this folder, with `nodename_queue_url` and `nodename_kubeconfig` in vars.yml:
#   ansible-rulebook --rulebook rulebook.yml --source-dir sources --inventory inventory.ini --vars vars.yml
- name: Drain Nodes for AWS events
  hosts: localhost
  sources:
    # It only counts the messages. A source that received and deleted them would lose those of a failed drain.
    - queue_depth:
        queue_url: "{{ nodename_queue_url }}"
  rules:
    - name: Handle the messages that wait
      condition: event.messages > 0
      action:
        run_playbook:
          name: handle.yml
          extra_vars:
            nodename_queue_url: "{{ nodename_queue_url }}"
            nodename_kubeconfig: "{{ nodename_kubeconfig }}"
