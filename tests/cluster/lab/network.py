"""Who is where on the lab's network. Hosts are numbered from 1."""

from tests.support.metadata import Instance

MAX_HOSTS = 9
SWITCH = "10.77.0.1"
API_PORT = 6443
FILES_PORT = 8080
METADATA_PORT = 8169
AWS_PORT = 8443


def address(number):
    return f"10.77.0.1{number}"


def pod_subnet(number):
    return f"10.244.10{number}.0/24"


def is_control_plane(host):
    return host.startswith("cp")


def generation(state, number):
    """How often the host has been replaced, by the marks in the lab's folder."""
    return len(list(state.glob(f"replaced-{number}-*")))


def instance(state, number):
    """Each machine that takes another's place has an id of its own."""
    label, changed = "ip-" + address(number).replace(".", "-"), state / "domains"
    user_data = state / f"user-data-{number}"
    return Instance(
        local_hostname=f"{label}.{changed.read_text() if changed.exists() else 'corp.example.com lab.example.net'}",
        instance_id=f"i-0aaaa1111bbbb{generation(state, number)}01{number}",
        private_ipv4=address(number),
        user_data=user_data.read_text() if user_data.exists() else None,
    )
