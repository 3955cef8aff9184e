---
- name: Find the ways to the Kubernetes API # noqa: run-once[task]
  nodename.kube.step:
    do: resolve.find_routes
  run_once: true
  any_errors_fatal: true
  register: __resolve_routes

# The empty route is the controller's own kubectl. These loops set aside what they read, so their results need no
# hiding, which would print a line for each turn. With -v, the connection could still print a module's output.
- name: Read the cluster through the first way that works # noqa: run-once[task]
  nodename.kube.step:
    do: resolve.read_cluster
    route: "{{ __resolve_route }}"
  loop: "{{ __resolve_routes.routes }}"
  loop_control:
    loop_var: __resolve_route
    label: "{{ __resolve_route or 'the controller' }}"
  delegate_to: "{{ __resolve_route | default('') or inventory_hostname }}"
  become: true
  run_once: true
  any_errors_fatal: true
  register: __resolve_cluster
  no_log: "{{ ansible_verbosity > 0 }}"

- name: Read the hosts whose instances no providerID names # noqa: run-once[task]
  nodename.kube.step:
    do: resolve.inspect_instance
    host: "{{ __resolve_instance }}"
  loop: "{{ __resolve_cluster.results | default([]) | map(attribute='to_read', default=[]) | flatten }}"
  loop_control:
    loop_var: __resolve_instance
  delegate_to: "{{ __resolve_instance | default(inventory_hostname) }}"
  become: "{{ hostvars[__resolve_instance | default(inventory_hostname)].nodename_root | default('/') | trim == '/' }}"
  run_once: true
  register: __resolve_instances
  no_log: "{{ ansible_verbosity > 0 }}"
