"""nodename-boot on sandbox folders and test hosts, and the parameter that it reads."""

import contextlib
import importlib.util
import io
import json
import shutil
from pathlib import Path

import boto3

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.plugin_utils._boot import main
from tests.support import ansible
from tests.support.moto_server import REGION

PARAMETER = "/kube/test/join"
_LIBRARIES = ("yaml", "boto3", "botocore", "s3transfer", "jmespath", "dateutil", "urllib3", "six")


def bake(host, **settings):
    """Give a sandbox host the settings that `image` would."""
    endpoint = host.sandbox.metadata.endpoint(host.name)
    values = {"nodename_imds_endpoint": endpoint, **host.sandbox.vars, **host.vars, **settings}
    return host.write(paths.BOOT_SETTINGS, json.dumps(values))


def boot(host, *args):
    """Run the program on a sandbox host, in this process."""
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        status = main.main([*args, "--root", str(host.root)])
    return ansible.Run(status, output.getvalue())


def copy_libraries(folder, names=_LIBRARIES):
    """What a distribution's packages would bring. Of botocore's models, only SSM's is needed."""

    def unneeded(parent, entries):
        models = Path(parent).name == "data"
        return [each for each in entries if models and each != "ssm" and Path(parent, each).is_dir()]

    for name in names:
        source = Path(importlib.util.find_spec(name).origin)
        if source.name == "__init__.py":
            shutil.copytree(source.parent, folder / name, ignore=unneeded)
        else:
            shutil.copy(source, folder)


class Store:
    """The parameter, in a moto server."""

    def __init__(self, endpoint):
        self.ssm = boto3.session.Session().client("ssm", REGION, endpoint_url=endpoint)

    def read(self):
        return json.loads(self.ssm.get_parameter(Name=PARAMETER, WithDecryption=True)["Parameter"]["Value"])

    def write(self, value, **options):
        text = value if isinstance(value, str) else json.dumps(value)
        self.ssm.put_parameter(Name=PARAMETER, Value=text, Type="SecureString", Overwrite=True, **options)

    def change(self, **fields):
        self.write({**self.read(), **fields})

    def clear(self):
        self.ssm.delete_parameters(Names=[PARAMETER])
