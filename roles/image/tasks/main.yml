---
- name: Prepare the image
  become: "{{ nodename_root | default('/') | trim == '/' }}"
  vars:
    __resolve_workflow: image
  block:
    - name: Check the settings and the host
      nodename.kube.step:
        do: image.plan
      register: __image_plan

    # In check mode, apt's lists may still be empty.
    - name: Say which of Python's libraries would be installed
      ansible.builtin.debug:
        msg: "{{ __image_plan.packages | join(', ') }}"
      changed_when: true
      when: __image_plan.packages | length > 0 and __image_plan.check

    - name: Install Python's libraries with apt
      ansible.builtin.apt:
        name: "{{ __image_plan.packages }}"
        update_cache: true
        install_recommends: false
      when: __image_plan.packages | length > 0 and not __image_plan.check and not __image_plan.rpm

    - name: Install Python's libraries with dnf
      ansible.builtin.dnf:
        name: "{{ __image_plan.packages }}"
      when: __image_plan.packages | length > 0 and not __image_plan.check and __image_plan.rpm

    - name: Install nodename-boot, its unit and its settings
      nodename.kube.step:
        do: image.install

    - name: Install kubeadm, the kubelet and kubectl
      nodename.kube.step:
        do: image.programs
      when: __image_plan.programs

    - name: Wipe what would make two instances one
      nodename.kube.step:
        do: image.seal
      when: __image_plan.seal
