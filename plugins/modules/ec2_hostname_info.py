#!/usr/bin/python
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: ec2_hostname_info
short_description: Ask the EC2 API for the names of many instances
version_added: 1.0.0
description:
  - Looks up instances 200 to a call. Run it once, on the controller.
  - An id that EC2 does not know is listed in RV(missing), and a name that EC2 does not give is null.
    Neither fails the task. An IPv6-only instance without a PrivateDnsName gets its resource name.
  - Credentials are boto3's, and must allow C(ec2:DescribeInstances).
  - A call that fails or is throttled is tried six times. E(AWS_MAX_ATTEMPTS) and E(AWS_RETRY_MODE) change that.
author: The nodename.kube maintainers (!UNKNOWN)
requirements:
  - boto3
options:
  instance_ids:
    description:
      - The instances to look up, at most 50,000.
      - An empty list with no O(filters) gives an empty result and makes no call.
    type: list
    elements: str
  filters:
    description:
      - DescribeInstances filters, from name to a value or a list of values.
      - With O(instance_ids), an instance must meet both.
    type: dict
  region:
    description: The region. If unset, E(AWS_REGION), else E(AWS_DEFAULT_REGION), else the profile's.
    type: str
  profile:
    description: The AWS profile. If unset, boto3's usual credential chain applies.
    type: str
  endpoint_url:
    description: The EC2 API's URL, in place of the region's own.
    type: str
  dhcp:
    description:
      - Also read each VPC's DHCP domains, and work out the hostname that they give each instance.
      - A host with an old DHCP lease, or one that sets its own hostname, may still report another.
      - Needs C(ec2:DescribeVpcs) and C(ec2:DescribeDhcpOptions).
    type: bool
    default: false
  wait_timeout:
    description: Seconds to wait for pending or running instances whose PrivateDnsName is still empty. At most 3600.
    type: float
    default: 30
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
seealso:
  - module: nodename.kube.ec2_hostname_facts
"""

EXAMPLES = r"""
- name: Look up two instances
  nodename.kube.ec2_hostname_info:
    instance_ids: [i-0aaaa1111bbbb2222, i-0cccc3333dddd4444]
    region: eu-west-1
  delegate_to: localhost
  register: ec2

- name: Find out which of a cluster's hosts get another hostname from DHCP
  nodename.kube.ec2_hostname_info:
    filters:
      tag:Cluster: blue
      instance-state-name: [pending, running]
    dhcp: true
  delegate_to: localhost
  register: ec2
"""

RETURN = r"""
instances:
  description:
    - From instance id to the keys of the fact that M(nodename.kube.ec2_hostname_facts) sets, and C(state).
      An unknown value is null, and an unknown list is empty. Only an instance with an IPv6 address has
      C(private_ipv6).
    - C(raw), C(hostname), C(short), C(domains) and C(names) describe the PrivateDnsName. With O(dhcp=true) they
      describe the hostname expected from DHCP, and C(vpc_id), C(dhcp_domains) and C(hostname_differs) are added.
  returned: success
  type: dict
  sample:
    i-0aaaa1111bbbb2222:
      private_dns_name: ip-10-0-0-5.eu-west-1.compute.internal
      provider_id: aws:///eu-west-1a/i-0aaaa1111bbbb2222
      state: running
missing:
  description: The O(instance_ids) that were not found or do not meet O(filters), in the order given.
  returned: success
  type: list
  elements: str
  sample: [i-0cccc3333dddd4444]
vpcs:
  description: From VPC id to its DHCP C(domains), which are null if the account cannot see the options set.
  returned: when O(dhcp=true)
  type: dict
  sample:
    vpc-0aaaa1111bbbb2222:
      domains: [corp.example.com, lab.example.net]
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._aws.ec2_api import DEFAULT_WAIT_TIMEOUT, describe
from ..module_utils._core.errors import NodenameError


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "instance_ids": {"type": "list", "elements": "str"},
            "filters": {"type": "dict"},
            "region": {"type": "str"},
            "profile": {"type": "str"},
            "endpoint_url": {"type": "str"},
            "dhcp": {"type": "bool", "default": False},
            "wait_timeout": {"type": "float", "default": DEFAULT_WAIT_TIMEOUT},
        },
        required_one_of=[("instance_ids", "filters")],
        supports_check_mode=True,
    )
    try:
        result = describe(**{name: value for name, value in module.params.items() if value is not None})
    except NodenameError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, **result)


if __name__ == "__main__":
    main()
