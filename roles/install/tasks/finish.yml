---
# First, so that the user can look into whatever fails below.
- name: Save the kubeconfig
  ansible.builtin.import_role:
    name: nodename.kube.resolve
    tasks_from: kubeconfig
  vars:
    __resolve_write: true

- name: Label the Node with its zone, region and instance type
  nodename.kube.step:
    do: install.label
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  when: __resolve_node.plan.label

- name: Note each instance's account, and a new cluster's settings # noqa: run-once[task]
  nodename.kube.step:
    do: install.record_accounts
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true

- name: Apply the manifests # noqa: run-once[task]
  nodename.kube.step:
    do: install.apply_manifests
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true

- name: Wait until the Node is Ready
  nodename.kube.step:
    do: install.wait
    ready: true
  become: true
  register: __install_waited
  when: __resolve_node.plan.wait
