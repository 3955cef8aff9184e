---
- name: Find the host's Node
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: decide
  vars:
    __resolve_workflow: maintenance

# The locks stay until uncordon_host, or the end of the run.
- name: Drain under the host's lock
  vars:
    __resolve_workflow: maintenance
  block:
    - name: Drain
      ansible.builtin.import_role:
        name: nodename.kube.rolling
        tasks_from: drain

    - name: Make sure that the cluster can still do without the control plane
      nodename.kube.step:
        do: rolling.clear
      become: true
      register: __drain_cleared
      when: __resolve_node.control_plane
  rescue:
    - name: Uncordon the control plane that has to stay up
      nodename.kube.step:
        do: maintenance.uncordon
      delegate_to: "{{ __resolve_node.via }}"
      become: true
      when: __drain_cleared.failed | default(false)
    - name: Unlock the host
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: unlock

    - name: Stop the maintenance
      ansible.builtin.fail:
        msg: "{{ ansible_failed_result.msg }}"
