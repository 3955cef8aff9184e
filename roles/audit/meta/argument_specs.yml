---
# Every option is raw, as the collection's own checks give the better message.
argument_specs:
  main:
    short_description: Check that every component agrees on the node name
    description:
      - Prints a table of hosts against components, and each finding with its fix. Changes nothing.
      - Also takes the options of the role C(nodename.kube.resolve).
    options:
      nodename_audit_fail_on:
        description: >-
          C(error), C(warning), C(info) or C(never): the lowest severity that fails the audit.
        type: raw
        default: error
      nodename_audit_ignore:
        description: Codes to leave out of the audit, and of C(upgrade)'s checks.
        type: raw
      nodename_report:
        description: Path on the controller where C(names) and C(audit) write their result as JSON.
        type: raw
