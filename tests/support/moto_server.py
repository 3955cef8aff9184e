"""moto's stand-in for the EC2 API, on loopback."""

import contextlib
import logging
import os
import re
from unittest import mock

import boto3
from moto.core.models import reset_model_data
from moto.ec2.models import ec2_backends
from moto.ec2.responses import EC2Response
from moto.server import ThreadedMotoServer

REGION = "eu-west-1"
# Dummy credentials, and no way for boto3 to look for real ones.
ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}


def isolated_environment():
    """A context in which this process has the dummy AWS settings and none of the user's."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    return mock.patch.dict(os.environ, {**kept, **ENVIRONMENT}, clear=True)


class MotoServer:
    """An empty AWS account at `endpoint`. Give `env` to the commands that should use it."""

    def __enter__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        with contextlib.ExitStack() as stack:
            stack.enter_context(isolated_environment())
            stack.callback(reset_model_data)
            stack.callback(ec2_backends.reset)
            server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
            server.start()
            stack.callback(server.stop)
            self._stack = stack.pop_all()
        self.endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        self.env = {**ENVIRONMENT, "AWS_ENDPOINT_URL": self.endpoint}
        return self

    def __exit__(self, *_):
        self._stack.close()

    def client(self, region=REGION):
        return boto3.session.Session().client("ec2", region, endpoint_url=self.endpoint)

    def launch(self, count=1, region=REGION, **options):
        """Start instances, and return them as the API describes them."""
        client = self.client(region)
        return client.run_instances(ImageId="ami-12c6146b", MinCount=count, MaxCount=count, **options)["Instances"]

    def launch_as(self, instance_id, state="running", region=REGION, **options):
        """Start an instance with this id, and leave it running, stopped or terminated."""
        with mock.patch("moto.ec2.models.instances.random_instance_id", return_value=instance_id):
            self.launch(region=region, **options)
        client = self.client(region)
        if state != "running":
            {"stopped": client.stop_instances, "terminated": client.terminate_instances}[state](
                InstanceIds=[instance_id]
            )

    @contextlib.contextmanager
    def ipv6_only(self, instance_id, address):
        """A context in which the API gives the instance this address, and neither an IPv4 address nor a name."""
        describe = EC2Response.call_action

        def rewrite(found):
            if f"<instanceId>{instance_id}<" not in found[0]:
                return found[0]
            rest = re.sub(r"<(privateIpAddress|privateDnsName)>[^<]*</\1>", "", found[0])
            return rest.replace("</instanceId>", f"</instanceId><ipv6Address>{address}</ipv6Address>", 1)

        def call_action(response):
            status, headers, body = describe(response)
            text = body.decode() if isinstance(body, bytes) else body
            return status, headers, re.sub(r"(?s)<instancesSet>.*?</instancesSet>", rewrite, text)

        with mock.patch.object(EC2Response, "call_action", call_action):
            yield

    def subnet(self, *domains, region=REGION):
        """The id of a subnet in a new VPC, whose DHCP options hold these `domain-name` values."""
        client = self.client(region)
        vpc = client.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        options = client.create_dhcp_options(DhcpConfigurations=[{"Key": "domain-name", "Values": list(domains)}])
        client.associate_dhcp_options(DhcpOptionsId=options["DhcpOptions"]["DhcpOptionsId"], VpcId=vpc)
        return client.create_subnet(VpcId=vpc, CidrBlock="10.0.0.0/20")["Subnet"]["SubnetId"]
