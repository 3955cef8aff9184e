---
- name: Check that the manifests can be read # noqa: run-once[task]
  nodename.kube.step:
    do: manifests
    target: read
  run_once: true

- name: Install kubeadm, the kubelet and kubectl on the new hosts
  ansible.builtin.include_tasks: programs.yml
  when: __resolve_node.plan.init or __resolve_node.plan.join
