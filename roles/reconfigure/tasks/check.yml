---
- name: End the change that an interrupted run has left
  ansible.builtin.include_tasks: settle.yml
  when: __resolve_fleet.shared.unsettled is defined and not __resolve_node.check

# With -vvv, the connection would print a module's output, and so keys and secret flags.
- name: Compare the host's files with those that kubeadm makes
  nodename.kube.step:
    do: reconfigure.survey
  become: true
  register: __reconfigure_survey
  no_log: "{{ ansible_verbosity > 2 }}"

- name: Note which settings are about to change # noqa: run-once[task]
  nodename.kube.step:
    do: reconfigure.begin
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true
  register: __reconfigure_begun

- name: Keep the batch sizes
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: batches
  vars:
    __resolve_left_out: "{{ ['all'] if __resolve_node.check else __reconfigure_begun.idle }}"
