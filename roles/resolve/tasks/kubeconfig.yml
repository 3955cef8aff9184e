---
- name: Fetch the admin kubeconfig # noqa: run-once[task]
  nodename.kube.step:
    do: kubeconfig.save
    write: "{{ __resolve_write }}"
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true
  register: __resolve_kubeconfig
  no_log: true
  when: __resolve_node.plan.saves_kubeconfig

- name: Say why the kubeconfig cannot be saved # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ __resolve_kubeconfig.error }}{{ '' if __resolve_write else ' Nothing was changed.' }}"
  run_once: true
  when: __resolve_kubeconfig.error is defined
