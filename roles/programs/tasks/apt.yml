---
- name: Install from apt packages
  become: true
  vars:
    __programs_key: /etc/apt/keyrings/nodename-kubernetes.asc
  block:
    - name: Look for the user's own entry for the repository, which a second one would break
      ansible.builtin.find:
        paths: [/etc/apt, /etc/apt/sources.list.d]
        patterns: ["*.list", "*.sources"]
        contains: "[^#]*{{ __programs_plan.repository | regex_escape }}/deb"
      register: __programs_sources

    - name: Add the repository
      when: __programs_sources.matched == 0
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
          when: not ansible_check_mode

        # This is the file that Kubernetes' own instructions create.
        - name: Point apt at the repository of this minor version
          ansible.builtin.lineinfile:
            path: /etc/apt/sources.list.d/kubernetes.list
            regexp: ^deb .*/v1\.\d+/deb/? /
            line: deb [signed-by={{ __programs_key }}] {{ __programs_plan.repository }}/deb/ /
            create: true
            mode: "0644"
          diff: false

    - name: Install the packages
      ansible.builtin.apt:
        name: "{{ __programs_names | product(['=' ~ __programs_plan.version ~ '-*']) | map('join') }}"
        update_cache: true
        allow_change_held_packages: true
        allow_downgrade: true
      when: not ansible_check_mode

    - name: Hold the packages at that version
      ansible.builtin.dpkg_selections:
        name: "{{ item }}"
        selection: hold
      loop: "{{ __programs_names }}"
      when: not ansible_check_mode
