---
- name: Verify
  hosts: all
  gather_facts: false
  tasks:
    - name: Read what the host holds
      nodename.kube.node_identity_facts:

    - name: Check that every component has the one name, and the kubelet both DNS servers
      ansible.builtin.assert:
        that:
          - identity.names | map(attribute='name') | unique == [expected_name]
          - identity.names | map(attribute='component') | unique | sort == expected_components
          - identity.cluster_dns[0].servers == ['169.254.20.10', '10.96.0.10']
          - identity.provider_id is match('aws:///eu-west-1a/i-')
          - identity.not_checked == {}
        quiet: true
      vars:
        identity: "{{ ansible_facts.node_identity }}"
