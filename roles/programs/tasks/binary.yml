---
- name: Install from binaries
  become: true
  block:
    - name: Create the folder for the programs
      ansible.builtin.file: # noqa: risky-file-permissions (an existing folder keeps its mode)
        path: "{{ __programs_plan.bin_dir }}"
        state: directory

    - name: Download the programs
      ansible.builtin.get_url:
        url: "{{ __programs_plan.downloads }}/{{ item }}"
        checksum: sha256:{{ __programs_plan.downloads }}/{{ item }}.sha256
        dest: "{{ __programs_plan.bin_dir }}/{{ item }}"
        mode: "0755"
        timeout: 60
      loop: "{{ __programs_names }}"
