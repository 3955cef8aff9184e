"""Run Ansible's own commands against this checkout, cut off from the user's AWS and Kubernetes settings."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
# A closed loopback port: whatever forgets to name its metadata server fails here and goes no further.
NO_METADATA = "http://127.0.0.1:9"


def environment(extra=None):
    """The environment for a run. A value of None in `extra` removes that variable."""
    dropped = ("ANSIBLE_", "AWS_", "COLUMNS", "KUBECONFIG", "PYTHONDONTWRITEBYTECODE")
    env = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    env.update(
        PATH=f"{BIN}{os.pathsep}{env['PATH']}",
        ANSIBLE_CONFIG=str(ROOT / "ansible.cfg"),
        ANSIBLE_COLLECTIONS_PATH=str(ROOT / ".collections"),
        ANSIBLE_NOCOLOR="1",
        ANSIBLE_PIPELINING="1",
        PYTHONWARNINGS="ignore:DSA is deprecated",  # what cryptography says about ansible-core's own imports
        AWS_ACCESS_KEY_ID="testing",
        AWS_SECRET_ACCESS_KEY="testing",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_EC2_METADATA_SERVICE_ENDPOINT=NO_METADATA,
    )
    env.update(extra or {})
    return {name: str(value) for name, value in env.items() if value is not None}


@dataclass
class Run:
    code: int
    output: str

    def ok(self):
        assert self.code == 0, self.output
        # ansible-core 2.16 says this of its own task that validates a role's arguments.
        assert not re.search(r"DEPRECATION WARNING\]: (?!Using a mapping for `action`)", self.output), self.output
        return self

    def ends_with(self, *parts):
        """Assert that the last task says this, and that Ansible's default callback had nothing to hide."""
        assert "censored" not in self.output, self.output
        last = self.output[self.output.rindex("\nTASK [") : self.output.rindex("\nPLAY RECAP")]
        assert "skipping:" not in last, self.output
        Run(self.code, last).says(*parts)
        return self

    def without_warning(self):
        """Assert that nothing was warned of, but for what Ansible says of a run without an inventory."""
        assert not re.search(r"\[WARNING\]: (?!No inventory was parsed|provided hosts list)", self.output), self.output
        return self

    def says(self, *parts):
        """Assert that the output holds each part, however Ansible wrapped its lines."""
        flat = " ".join(self.output.split())
        for part in parts:
            assert part in flat, f"{part!r} is not in:\n{self.output}"
        return self

    def fails(self, *parts):
        assert self.code != 0, self.output
        assert "Traceback" not in self.output, self.output
        return self.says(*parts)

    @property
    def changed(self):
        """The number of changed tasks over all hosts, from the recap."""
        counts = re.findall(r" ok=\d+ +changed=(\d+)", self.output)
        assert counts, self.output
        return sum(map(int, counts))


def run(*argv, env=None, cwd=None, timeout=900):
    done = subprocess.run(
        [str(word) for word in argv],
        env=environment(env),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
        check=False,
    )
    return Run(done.returncode, done.stdout)


def playbook(name, *args, **options):
    """Run a playbook, given by path or by fully qualified name."""
    return run("ansible-playbook", name, *args, **options)
