---
# The pause module runs for the first host of a batch alone, so it is given what the whole batch wants.
- name: Work out the batch's pause # noqa: run-once[task]
  nodename.kube.step:
    do: upgrade.plan_pause
    before: "{{ __upgrade_next }}"
  run_once: true
  register: __upgrade_pause

- name: Ask or pause
  ansible.builtin.pause:
    prompt: "{{ __upgrade_pause.prompt | default(omit) }}"
    seconds: "{{ __upgrade_pause.seconds | default(omit) }}"
  when: __upgrade_pause.prompt is defined or __upgrade_pause.seconds is defined
