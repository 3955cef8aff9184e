---
- name: Look for the programs where they are to come from
  nodename.kube.step:
    do: programs.look
  become: true
  register: __programs_found
  when: __programs_needed

- name: Stop if the programs cannot be had # noqa: run-once[task]
  nodename.kube.step:
    do: programs.require
  run_once: true
  any_errors_fatal: true
