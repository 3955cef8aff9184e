"""What a user would write without this collection."""

import re
import sysconfig
from pathlib import Path

from tests.support.metadata import DOCUMENT, Instance

_MAC = "network/interfaces/macs/0e:00:00:00:00:01"
# The items of an ordinary instance with one interface and a role.
_ITEMS = f"""
ami-id ami-launch-index ami-manifest-path block-device-mapping/ami block-device-mapping/root
events/maintenance/history events/maintenance/scheduled hostname iam/info iam/security-credentials/node
identity-credentials/ec2/info identity-credentials/ec2/security-credentials/ec2-instance instance-action instance-id
instance-life-cycle instance-type local-hostname local-ipv4 mac metrics/vhostmd {_MAC}/device-number
{_MAC}/interface-id {_MAC}/local-hostname {_MAC}/local-ipv4s {_MAC}/mac {_MAC}/owner-id {_MAC}/security-group-ids
{_MAC}/security-groups {_MAC}/subnet-id {_MAC}/subnet-ipv4-cidr-block {_MAC}/vpc-id {_MAC}/vpc-ipv4-cidr-block
{_MAC}/vpc-ipv4-cidr-blocks placement/availability-zone placement/availability-zone-id placement/region profile
public-keys/0/openssh-key reservation-id security-groups services/domain services/partition system
"""
_PATHS = [
    *(f"/latest/meta-data/{item}" for item in _ITEMS.split()),
    *(f"/latest/dynamic/instance-identity/{item}" for item in ("pkcs7", "rsa2048", "signature")),
    DOCUMENT,
]


class BrowsableInstance(Instance):
    """Has the folder listings that ec2_metadata_facts walks."""

    def item(self, path):
        if path in _PATHS:
            return super().item(path) or "sample"
        below = [re.match(r"[^/]+/?", each[len(path) :]).group() for each in _PATHS if each.startswith(path)]
        return "\n".join(dict.fromkeys(below)) if below and path.endswith("/") else None


def copy_metadata_module(folder, endpoint):
    """amazon.aws's module has the real metadata address built in, so only a checked copy may run."""
    packages = Path(sysconfig.get_path("purelib"))
    source = (packages / "ansible_collections/amazon/aws/plugins/modules/ec2_metadata_facts.py").read_text()
    code = source[source.index("\nimport json") :].replace("http://169.254.169.254", endpoint)
    assert set(re.findall(r"https?://[^/\"']+", code)) == {re.match(r"http://[^/]+", endpoint).group()}
    assert not re.search(r"169\.254|fd00:|ansible_collections", code)
    folder.mkdir(exist_ok=True)
    (folder / "peer_metadata_facts.py").write_text(f"#!/usr/bin/python{code}")


def configure_tasks(folder):
    """Metadata facts, three templates and two looks at the Node."""
    kubectl = ["{{ nodename_kubectl }}", "--kubeconfig={{ nodename_kubeconfig }}", f"--cache-dir={folder / 'cache'}"]
    template = folder / "name.j2"
    template.write_text("name: {{ inventory_hostname }}\n")
    return [
        {"peer_metadata_facts": {}},
        *({"template": {"src": str(template), "dest": f"{{{{ nodename_root }}}}/peer{n}"}} for n in range(3)),
        *({"command": {"argv": [*kubectl, "get", "node", "{{ inventory_hostname }}"]}} for _ in range(2)),
    ]
