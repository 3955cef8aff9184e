---
- name: Find the host's Node
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    rolespec_validate: false
  vars:
    __resolve_workflow: maintenance

# The locks stay until uncordon_host, or the end of the run.
- name: Drain under the host's lock
  vars:
    __resolve_workflow: maintenance
  block:
    - name: Lock the host
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: lock
      vars:
        __resolve_before: drain

    - name: Drain the Node
      nodename.kube.step:
        do: maintenance.drain
      delegate_to: "{{ __resolve_node.via }}"
      become: true
  rescue:
    - name: Unlock the host
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: unlock

    - name: Stop the maintenance
      ansible.builtin.fail:
        msg: "{{ ansible_failed_result.msg }}"
