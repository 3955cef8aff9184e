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

    - name: Install the packages, or say why not
      when: not __programs_plan.check
      block:
        - name: Install the packages
          ansible.builtin.dnf:
            name: "{{ __programs_names | product(['-' ~ __programs_plan.version]) | map('join') }}"
            disable_excludes: kubernetes
            allow_downgrade: true
            update_cache: true
      rescue:
        - name: Say why the packages were not installed
          ansible.builtin.fail:
            msg: >-
              {{ ([ansible_failed_result.msg | default('')] + ansible_failed_result.failures | default([])) | join(' ')
              | nodename.kube.explain_package_failure('dnf', __programs_plan.repository) }}
