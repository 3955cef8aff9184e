---
- name: Install from apt packages
  become: true
  vars:
    __programs_key: /etc/apt/keyrings/nodename-kubernetes.asc
  block:
    - name: Look for an entry for the repository, which a second one would break
      ansible.builtin.find:
        paths: [/etc/apt, /etc/apt/sources.list.d]
        patterns: ["*.list", "*.sources"]
        contains: "[^#]*{{ __programs_plan.repository | regex_escape }}/deb"
      register: __programs_sources

    - name: Look for entries that rely on our copy of the signing key
      ansible.builtin.find:
        paths: [/etc/apt, /etc/apt/sources.list.d]
        patterns: ["*.list", "*.sources"]
        contains: "[^#]*{{ __programs_key | regex_escape }}"
      register: __programs_key_users

    # The key's life is extended from time to time, so an earlier copy may have expired.
    - name: Keep the signing key up to date
      when: __programs_sources.matched == 0 or __programs_key_users.matched > 0
      block:
        - name: Create the folder for signing keys
          ansible.builtin.file:
            path: "{{ __programs_key | dirname }}"
            state: directory
            mode: "0755"

        - name: Fetch the repository's signing key
          ansible.builtin.get_url:
            url: "{{ __programs_plan.repository }}/deb/Release.key"
            dest: "{{ __programs_key }}"
            mode: "0644"
            force: true
          when: not __programs_plan.check

    # This is the file that Kubernetes' own instructions create.
    - name: Point apt at the repository of this minor version
      ansible.builtin.lineinfile:
        path: /etc/apt/sources.list.d/kubernetes.list
        regexp: ^deb .*/v1\.\d+/deb/? /
        line: deb [signed-by={{ __programs_key }}] {{ __programs_plan.repository }}/deb/ /
        create: true
        mode: "0644"
      diff: false
      when: __programs_sources.matched == 0

    - name: Install the packages, or say why not
      when: not __programs_plan.check
      block:
        - name: Install the packages
          ansible.builtin.apt:
            name: "{{ __programs_names | product(['=' ~ __programs_plan.version ~ '-*']) | map('join') }}"
            update_cache: true
            allow_change_held_packages: true
            allow_downgrade: true
      rescue:
        # The module drops apt's warnings, and a bad signature is only that where an older index exists.
        - name: Ask apt about its repositories # noqa: command-instead-of-module
          ansible.builtin.command: apt-get update --quiet=2
          environment:
            LC_ALL: C
          register: __programs_update
          changed_when: false
          failed_when: false

        - name: Say why the packages were not installed
          ansible.builtin.fail:
            msg: >-
              {{ __programs_said
              | nodename.kube.explain_package_failure('apt', __programs_plan.repository, __programs_own_sources) }}
          vars:
            __programs_said: |
              {{ ansible_failed_result.msg | default('') }}
              {{ __programs_update.stderr | default('') }}
            __programs_own_sources: >-
              {{ __programs_sources.files | map(attribute='path')
              | difference(__programs_key_users.files | map(attribute='path')) }}

    - name: Hold the packages at that version
      ansible.builtin.dpkg_selections:
        name: "{{ item }}"
        selection: hold
      loop: "{{ __programs_names }}"
      when: not __programs_plan.check
