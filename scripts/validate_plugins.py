"""Run ansible-test's validate-modules in this environment. Start it in the folder of an installed collection."""

from __future__ import annotations

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import yaml

KINDS = {"modules": "module", "callback": "callback", "inventory": "inventory"}


def main() -> int:
    spec = find_spec("ansible_test")
    checker = Path(str(spec and spec.origin)).parent / "_util/controller/sanity/validate-modules/validate.py"
    version = yaml.safe_load(Path("MANIFEST.json").read_text())["collection_info"]["version"]
    command = [sys.executable, str(checker), "--arg-spec", "--collection", "ansible_collections/nodename/kube"]
    env = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(Path.cwd().parents[2])}
    failed = 0
    for folder, kind in KINDS.items():
        paths = sorted(map(str, Path("plugins", folder).glob("*.py")))
        options = ["--collection-version", version, "--plugin-type", kind]
        failed |= subprocess.run([*command, *options, *paths], env=env, check=False).returncode
        print(f"validate-modules has checked {len(paths)} in plugins/{folder}")
    return failed


if __name__ == "__main__":
    sys.exit(main())
