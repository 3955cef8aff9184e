---
# In this order, a member that is noted cannot be that of a machine which has taken the host's address since.
- name: Note the members of etcd
  nodename.kube.step:
    do: etcd.note_members
  delegate_to: "{{ __rolling_etcd_via | default(__resolve_node.via) }}"
  become: true
  register: __rolling_members

- name: Make sure that it is still the machine that was checked
  nodename.kube.step:
    do: rolling.confirm
  become: true
