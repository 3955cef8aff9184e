"""An Auto Scaling group in the lab: a sealed image, the published parameter, and instances that boot by themselves."""

import contextlib
from urllib.parse import urlsplit

import yaml

from tests.cluster.lab import cloud, eventually
from tests.cluster.site import Site, is_ready
from tests.support.ansible import ROOT
from tests.support.event_queue import EventQueue

EXAMPLES = ROOT / "docs/examples/boot"
USER_DATA = (EXAMPLES / "user-data.cfg").read_text()
PARAMETER = yaml.safe_load((EXAMPLES / "cluster.yml").read_text())["nodename_join_parameter"]


class Group:
    def __init__(self, site, queue, aws_url):
        self.site, self.lab, self.queue, self.aws_url = site, site.lab, queue, aws_url

    def builder(self, host, **settings):
        """An inventory of the one host that an image is made from."""
        folder = self.site.folder / "builder"
        folder.mkdir(exist_ok=True)
        return Site(self.lab, folder, {host: {}}, nodename_ssm_endpoint_url=self.aws_url, **settings)

    def build_image(self, host, name="worker", **settings):
        cloud.install(self.lab, host)
        self.builder(host, **settings).play("image", nodename_seal=True).ok()
        self.lab.save_image(host, name)

    def play(self, name, **settings):
        """Run a playbook as the timers do."""
        settings = {"nodename_join_parameter": PARAMETER, "nodename_queue_url": self.queue.url, **settings}
        return self.site.play(name, env=self.queue.env, **settings)

    def launch(self, host, image="worker"):
        self.lab.launch(host, image, USER_DATA)
        return self.lab.instance(host).instance_id

    def node_name(self, host):
        return f"ip-{self.lab.address(host).replace('.', '-')}.eu-west-1.compute.internal"

    def journal(self, host):
        return self.site.output(host, "journalctl --unit=nodename-boot --output=cat")

    def await_line(self, host, words, seconds=120):
        def said():
            assert words in self.journal(host), self.site.output(host, "journalctl --lines=60 --output=cat")

        eventually(said, seconds)

    def await_ready(self, host):
        def ready():
            node = self.site.nodes().get(self.node_name(host))
            assert node, self.journal(host)
            assert node["spec"]["providerID"].endswith(self.lab.instance(host).instance_id)
            assert is_ready(node)
            return node

        self.await_line(host, "Joined the cluster")
        return eventually(ready, 90)


@contextlib.contextmanager
def open_group(site):
    with EventQueue() as queue, site.lab.reaching(urlsplit(queue.env["AWS_ENDPOINT_URL"]).port) as url:
        yield Group(site, queue, url)
