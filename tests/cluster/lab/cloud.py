"""Debian's cloud-init and boto3 for the hosts. They are only unpacked there, and never installed on this machine.

cloud-init turns to AWS's real metadata addresses if its own URL is missing or does not resolve. So it gets a literal
address, each of its units checks that before it starts, and it runs only behind the switch, which has no route out.
"""

import shutil
import tempfile
from pathlib import Path

import yaml

from . import commands, network
from .cache import cached

METADATA_URL = f"http://{network.SWITCH}:{network.METADATA_PORT}"
_CLOUD_INIT = """cloud-init python3-attr python3-certifi python3-chardet python3-charset-normalizer python3-configobj
    python3-idna python3-jinja2 python3-json-pointer python3-jsonpatch python3-jsonschema python3-markupsafe
    python3-netifaces python3-pyrsistent python3-requests python3-serial python3-six python3-urllib3 python3-yaml"""
_BOTO3 = "python3-boto3 python3-botocore python3-dateutil python3-jmespath python3-s3transfer"
_UNITS = ("cloud-init-local", "cloud-init", "cloud-config", "cloud-final")
_CONFIG = {
    "datasource_list": ["Ec2", "None"],
    "datasource": {"Ec2": {"metadata_urls": [METADATA_URL], "strict_id": False, "max_wait": 20, "timeout": 5}},
    "network": {"config": "disabled"},
    # The other modules would act on disks, accounts and package mirrors.
    "cloud_init_modules": ["write-files", "set_hostname", "update_hostname"],
    "cloud_config_modules": ["runcmd"],
    "cloud_final_modules": ["scripts-user", "final-message"],
}
_CHECK = "/opt/lab/check-cloud-init"
_CHECK_TEXT = f"""#!/usr/bin/python3
import subprocess
from cloudinit.stages import Init

config = Init().cfg
assert config["datasource_list"] == ["Ec2", "None"], config["datasource_list"]
assert config["datasource"]["Ec2"]["metadata_urls"] == ["{METADATA_URL}"], config["datasource"]
routes = subprocess.check_output(["ip", "route"], text=True)
assert "default via {network.SWITCH} " in routes and "unreachable 169.254.0.0/16" in routes, routes
"""


def install(lab, host):
    """Make the host like a cloud image. cloud-init first runs at its next boot, and apt can install boto3."""
    built = cached("cloud", __file__, [], _build)
    shutil.copytree(built, lab.root(host) / "opt/lab/cloud")
    guard = f"[Service]\nExecStartPre={_CHECK}\n"
    files = {
        _CHECK: _CHECK_TEXT,
        # ds-identify finds the list of datasources only on a line of its own.
        "/etc/cloud/cloud.cfg.d/99-lab.cfg": yaml.safe_dump(_CONFIG, default_flow_style=None),
        "/etc/apt/sources.list.d/lab.list": "deb [trusted=yes] file:/opt/lab/cloud/apt ./\n",
        **{f"/etc/systemd/system/{unit}.service.d/lab.conf": guard for unit in _UNITS},
    }
    for path, text in files.items():
        lab.run(host, f"mkdir -p $(dirname {path}); cat >{path}", stdin=text)
    lab.run(
        host,
        f"""set -e
        tar -xf /opt/lab/cloud/cloud-init.tar -C / --keep-directory-symlink --no-overwrite-dir
        chmod +x {_CHECK}
        {_CHECK}
        systemctl enable {" ".join(_UNITS)}""",
    )


def _unpack(packages, scratch, root):
    """With bytecode, as a package has it once it is installed."""
    with tempfile.TemporaryDirectory(dir=scratch) as debs:
        commands.run("sh", "-c", 'cd "$0" && exec apt-get -qq download "$@"', debs, *packages.split())
        for deb in Path(debs).glob("*.deb"):
            commands.run("dpkg-deb", "--extract", deb, root)
    commands.run("/usr/bin/python3", "-m", "compileall", "-qq", root / "usr/lib/python3", check=False)


def _build(folder):
    """The hosts' dpkg knows of no package, so boto3 becomes one package that needs none."""
    with tempfile.TemporaryDirectory(dir=folder) as name:
        scratch, deb = Path(name), folder / "apt/python3-boto3.deb"
        _unpack(_CLOUD_INIT, scratch, scratch / "cloud-init")
        commands.run("tar", "-cf", folder / "cloud-init.tar", "-C", scratch / "cloud-init", ".")
        root = scratch / "boto3"
        _unpack(_BOTO3, scratch, root)
        for model in (root / "usr/lib/python3/dist-packages/botocore/data").iterdir():
            if model.is_dir() and model.name != "ssm":
                shutil.rmtree(model)
        control = "Package: python3-boto3\nVersion: 1\nArchitecture: all\nMaintainer: Lab <packages@lab.test>\n"
        control += "Description: boto3 for the lab\n"
        (root / "DEBIAN").mkdir()
        (root / "DEBIAN/control").write_text(control)
        deb.parent.mkdir()
        commands.run("dpkg-deb", "--build", "-Znone", "--root-owner-group", root, deb)
        digest = commands.run("sha256sum", deb).stdout.split()[0]
        entry = f"{control}Filename: ./{deb.name}\nSize: {deb.stat().st_size}\nSHA256: {digest}\n"
        (deb.parent / "Packages").write_text(entry)
