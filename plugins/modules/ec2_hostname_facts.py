#!/usr/bin/python
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: ec2_hostname_facts
short_description: Read an EC2 instance's names from its metadata service
version_added: 1.0.0
description:
  - Sets the fact C(ec2_hostnames), from three requests on one connection. It reads no credentials or user data,
    uses no proxy, follows no redirect and needs only Python's standard library.
  - It uses IMDSv2, and IMDSv1 when the token request times out or gives HTTP 403, 404 or 405.
  - List it in C(ansible_facts_modules) to run it whenever facts are gathered.
author: The nodename.kube maintainers (!UNKNOWN)
options:
  endpoint:
    description:
      - The service's URL, as C(http://HOST[:PORT][/PATH]).
      - If unset or empty, E(AWS_EC2_METADATA_SERVICE_ENDPOINT) on the host, else AWS's IPv4 or IPv6 address,
        as E(AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE) says.
    type: str
  timeout:
    description:
      - Seconds for one request, from connecting to the last byte. At most 300.
      - The whole reading may take O(retries) + 2 times as long, plus the pauses between tries. That is 8.2 seconds
        by default, without the time to look up the endpoint's host name.
    type: float
    default: 1.5
  retries:
    description:
      - Further tries for an item after a timeout, a failed connection, or HTTP 401, 429 or 5xx. At most 20.
      - The pauses double from 0.1 to 2 seconds. Any other status, or a malformed answer, fails at once.
    type: int
    default: 3
  fact_path:
    description: Ignored. Ansible passes the play keyword of this name to every fact module.
    type: str
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
  facts:
    description: Returns C(ansible_facts).
    support: full
notes:
  - With E(AWS_EC2_METADATA_DISABLED=true) the module fails without a request.
  - With E(AWS_EC2_METADATA_V1_DISABLED=true) it never falls back to IMDSv1.
  - In a container, IMDSv2 needs the instance's hop limit to be 2.
  - The addresses are the identity document's C(privateIPv4Address) and C(primaryIPv6Address), or else its C(privateIp).
seealso:
  - module: nodename.kube.ec2_hostname_info
"""

EXAMPLES = r"""
- name: Read this instance's names
  nodename.kube.ec2_hostname_facts:

- name: Show EC2's own name for it
  ansible.builtin.debug:
    var: ansible_facts.ec2_hostnames.private_dns_name
"""

RETURN = r"""
ansible_facts:
  description: The facts that are set.
  returned: success
  type: dict
  contains:
    ec2_hostnames:
      description: The instance's names and identity.
      type: dict
      contains:
        raw:
          description: The metadata item C(local-hostname), unchanged.
          type: str
          sample: ip-10-0-0-5.corp.example.com lab.example.net
        hostname:
          description: Its first name, in lower case and with no final dot.
          type: str
          sample: ip-10-0-0-5.corp.example.com
        short:
          description: The host's own label.
          type: str
          sample: ip-10-0-0-5
        domains:
          description: Every DHCP domain, in order. They are not validated.
          type: list
          elements: str
          sample: [corp.example.com, lab.example.net]
        names:
          description: The hostname, then the host's label under each further domain.
          type: list
          elements: str
          sample: [ip-10-0-0-5.corp.example.com, ip-10-0-0-5.lab.example.net]
        instance_id:
          description: The instance id.
          type: str
          sample: i-0aaaa1111bbbb2222
        region:
          description: The region.
          type: str
          sample: eu-west-1
        availability_zone:
          description: The zone.
          type: str
          sample: eu-west-1a
        private_ipv4:
          description: The primary private address, or null on an IPv6-only instance.
          type: str
          sample: 10.0.0.5
        private_ipv6:
          description: The primary IPv6 address, in its canonical form.
          returned: when the identity document has one
          type: str
          sample: 2001:db8::5
          version_added: 1.1.0
        hostname_type:
          description: What EC2 names the instance after.
          type: str
          choices: [ip-name, resource-name]
        private_dns_name:
          description: EC2's own name for the instance, whatever DHCP says.
          type: str
          sample: ip-10-0-0-5.eu-west-1.compute.internal
        provider_id:
          description: The value for the Node's C(spec.providerID).
          type: str
          sample: aws:///eu-west-1a/i-0aaaa1111bbbb2222
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._aws.imds import DEFAULT_RETRIES, DEFAULT_TIMEOUT, read_hostnames
from ..module_utils._core.errors import NodenameError


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "endpoint": {"type": "str"},
            "timeout": {"type": "float", "default": DEFAULT_TIMEOUT},
            "retries": {"type": "int", "default": DEFAULT_RETRIES},
            "fact_path": {"type": "str"},
        },
        supports_check_mode=True,
    )
    try:
        fact = read_hostnames(module.params["endpoint"], module.params["timeout"], module.params["retries"])
    except NodenameError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, ansible_facts={"ec2_hostnames": fact})


if __name__ == "__main__":
    main()
