---
- name: Handle the queue # noqa: run-once[task]
  run_once: true
  vars:
    __resolve_workflow: events
  block:
    - name: Check the settings
      nodename.kube.step:
        do: events.check_settings

    - name: Read the Nodes
      ansible.builtin.import_role:
        name: nodename.kube.resolve
        tasks_from: cluster

    - name: Choose the ways to the Kubernetes API
      nodename.kube.step:
        do: events.choose_route
      register: __events_route

    # The empty route is the controller's own kubectl.
    - name: Handle the messages, through the next way when one fails
      nodename.kube.step:
        do: events.handle_queue
        route: "{{ __events_way }}"
      loop: "{{ __events_route.routes }}"
      loop_control:
        loop_var: __events_way
        label: "{{ __events_way or 'the controller' }}"
      delegate_to: "{{ __events_way | default('') or inventory_hostname }}"
      become: true
      register: __events_run
