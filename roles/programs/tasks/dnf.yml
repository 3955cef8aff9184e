---
- name: Install from rpm packages
  become: true
  block:
    - name: Point dnf at the repository of this minor version
      ansible.builtin.yum_repository:
        name: kubernetes
        description: Kubernetes
        baseurl: "{{ __programs_plan.repository }}/rpm/"
        gpgcheck: true
        gpgkey: "{{ __programs_plan.repository }}/rpm/repodata/repomd.xml.key"
        exclude: [kubeadm, kubectl, kubelet]
        mode: "0644"
      diff: false

    - name: Install the packages
      ansible.builtin.dnf:
        name: "{{ __programs_names | product(['-' ~ __programs_plan.version]) | map('join') }}"
        disable_excludes: kubernetes
        allow_downgrade: true
        update_cache: true
      when: not ansible_check_mode
