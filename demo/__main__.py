"""Run the real playbooks on hosts that are folders under .demo/, with EC2 metadata on the loopback address."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.metadata import Instance, MetadataServer

DEMO = Path(__file__).resolve().parent
HOSTS = DEMO.parent / ".demo"
REPORT = HOSTS / "audit.json"
INSTANCES = {
    "cp-1": Instance("ip-10-0-0-5.corp.example.com lab.example.net", "i-0aaaa1111bbbb2222", "10.0.0.5"),
    "worker-a": Instance("IP-10-0-1-17.Corp.Example.COM. lab.example.net", "i-0bbbb2222cccc3333", "10.0.1.17"),
    "worker-b": Instance("i-0cccc3333dddd4444.eu-west-1.compute.internal", "i-0cccc3333dddd4444", "10.0.1.23"),
    "worker-c": Instance("ip-10-0-2-8.corp.example.com lab.example.net", "i-0dddd4444eeee5555", "10.0.2.8"),
    "worker-d": Instance("ip-10-0-2-40.corp.example.com lab.example.net", "i-0eeee5555ffff6666", "10.0.2.40"),
}


def say(text):
    print(text, flush=True)


def play(name, metadata, **variables):
    """Whether the playbook succeeded."""
    env = {key: value for key, value in os.environ.items() if not key.startswith(("ANSIBLE_", "AWS_", "KUBECONFIG"))}
    env.update(
        ANSIBLE_CONFIG=str(DEMO.parent / "ansible.cfg"),
        ANSIBLE_COLLECTIONS_PATH=str(DEMO.parent / ".collections"),
        ANSIBLE_STDOUT_CALLBACK="nodename.kube.brief",
        ANSIBLE_PIPELINING="1",
    )
    extra = json.dumps({"demo_metadata": metadata.endpoint(), **variables})
    program = Path(sys.executable).with_name("ansible-playbook")
    argv = [program, "-i", DEMO / "inventory/hosts.ini", "-e", extra, f"nodename.kube.{name}"]
    return subprocess.run(argv, env=env, cwd=DEMO.parent, stdin=subprocess.DEVNULL, check=False).returncode == 0


def show_lines(host):
    """Print the lines of a host's files that hold its name."""
    say(f"\n{host}")
    for path in sorted(path for path in (HOSTS / host).rglob("*") if path.is_file()):
        for line in map(str.strip, path.read_text().splitlines()):
            if line.startswith(("KUBELET_EXTRA_ARGS=", "name:", "hostnameOverride:")):
                say(f"  /{path.relative_to(HOSTS / host)}: {line}")


def demonstrate(metadata):
    say("== The hostnames that EC2's metadata reports\n")
    for host, instance in INSTANCES.items():
        say(f"{host:8}  {instance.local_hostname}")

    say("\n== nodename.kube.names")
    if not play("names", metadata):
        sys.exit("names failed.")

    say("\n== nodename.kube.configure, and the lines that it wrote under .demo/")
    if not play("configure", metadata):
        sys.exit("configure failed.")
    for host in INSTANCES:
        show_lines(host)

    say("\n== nodename.kube.audit, after an edit that gives worker-d's kubelet its inventory name")
    flags = HOSTS / "worker-d/etc/default/kubelet"
    flags.write_text(flags.read_text().replace("--hostname-override=ip-10-0-2-40", "--hostname-override=worker-d"))
    passed = play("audit", metadata, nodename_report=str(REPORT))
    findings = json.loads(REPORT.read_text())["hosts"]["worker-d"]["findings"] if REPORT.exists() else []
    if passed or "name_will_change" not in [finding["code"] for finding in findings]:
        sys.exit("The audit missed the edit.")
    say("\nThe audit caught the edit.")


def main():
    shutil.rmtree(HOSTS, ignore_errors=True)
    shutil.copytree(DEMO / "hosts", HOSTS)
    for host in INSTANCES:
        (HOSTS / host).mkdir(exist_ok=True)
    with MetadataServer(INSTANCES) as metadata:
        demonstrate(metadata)


if __name__ == "__main__":
    main()
