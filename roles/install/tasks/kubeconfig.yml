---
- name: Fetch the admin kubeconfig # noqa: run-once[task]
  nodename.kube.step:
    do: install.kubeconfig
    write: "{{ __install_write }}"
  delegate_to: "{{ __resolve_node.via }}"
  become: true
  run_once: true
  register: __install_kubeconfig
  no_log: true
  when: __resolve_node.plan.saves_kubeconfig

- name: Say why the kubeconfig cannot be saved # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ __install_kubeconfig.error }}{{ '' if __install_write else ' Nothing was changed.' }}"
  run_once: true
  when: __install_kubeconfig.error is defined
