---
# Patch and reboot the nodes one at a time:
#   ansible-playbook -i INVENTORY os-patching.yml
# A Node that was cordoned before the run stays cordoned. After a failure, run it again.
- name: Patch the operating system
  hosts: kube_control_plane:kube_node
  serial: 1
  gather_facts: false
  vars:
    patch_command: apt-get update && DEBIAN_FRONTEND=noninteractive apt-get --yes upgrade
    reboot_marker: /var/run/reboot-required
  tasks:
    - name: Drain the host's Node
      ansible.builtin.import_role:
        name: nodename.kube.drain
        tasks_from: drain_host

    - name: Install the patches # noqa: command-instead-of-shell
      ansible.builtin.shell: "{{ patch_command }}"
      become: true
      changed_when: true

    - name: See whether they need a reboot
      ansible.builtin.stat:
        path: "{{ reboot_marker }}"
      register: marker

    - name: Reboot
      ansible.builtin.reboot:
        reboot_command: "{{ reboot_command | default(omit) }}"
        boot_time_command: "{{ boot_time_command | default(omit) }}"
      become: true
      when: marker.stat.exists

    - name: Wait for the Node and uncordon it
      ansible.builtin.import_role:
        name: nodename.kube.drain
        tasks_from: uncordon_host
