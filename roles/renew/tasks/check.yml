---
- name: Make sure that a control plane can sign # noqa: run-once[task]
  nodename.kube.step:
    do: renew.check_signer
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true

- name: Check that the kubeconfig can be saved
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: kubeconfig
  vars:
    __resolve_write: false

- name: Plan the renewal, in check mode
  ansible.builtin.include_tasks: plan.yml
  when: __resolve_node.check

- name: Bring back the control planes that are locked out
  ansible.builtin.include_tasks: rescue.yml
  when: __resolve_fleet.shared.rescue is defined and not __resolve_node.check

- name: Keep the batch sizes
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: batches
  vars:
    __resolve_left_out: "{{ ['all'] if __resolve_node.check else __resolve_fleet.shared.idle | from_json }}"
