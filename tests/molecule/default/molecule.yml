---
# The hosts are folders in Molecule's ephemeral directory, so the scenario needs neither Docker nor root.
prerun: false
driver:
  name: default
  options:
    managed: false
ansible:
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/../.collections
    ANSIBLE_PIPELINING: "true"
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
scenario:
  test_sequence: [destroy, create, converge, idempotence, verify, destroy]
