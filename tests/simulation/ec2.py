"""A model of boto3's client for EC2, with the credentials of one account."""

from types import SimpleNamespace

from botocore.exceptions import ClientError

from tests.simulation.world import FORGOTTEN, HOME, REGION

_NO_OPTIONS = SimpleNamespace(input_shape=SimpleNamespace(members={}))


class ModelEc2:
    """Like a boto3 from before EKS Auto Mode, it has no way to list the instances that AWS manages."""

    meta = SimpleNamespace(
        region_name=REGION,
        method_to_api_mapping={"describe_instances": "DescribeInstances"},
        service_model=SimpleNamespace(operation_model=lambda name: _NO_OPTIONS),
    )

    def __init__(self, world):
        self._world = world

    def close(self):
        pass

    def get_paginator(self, operation):
        return SimpleNamespace(paginate=lambda Filters, **_: [self.describe_instances(Filters=Filters)])

    def describe_instances(self, InstanceIds=(), Filters=()):
        world = self._world
        kept = [each for each in world.instances if each.state != "terminated" or world.now - each.since < FORGOTTEN]
        found = [
            each
            for each in kept
            if each.account == HOME and (each.id in InstanceIds if InstanceIds else not each.managed)
        ]
        if len(found) < len(InstanceIds):
            raise ClientError({"Error": {"Code": "InvalidInstanceID.NotFound"}}, "DescribeInstances")
        described = list(map(self._described, found))
        for each in Filters:
            key = {"instance-id": "InstanceId", "private-ip-address": "PrivateIpAddress"}[each["Name"]]
            described = [instance for instance in described if instance.get(key) in each["Values"]]
        return {"Reservations": [{"OwnerId": HOME, "Instances": described}]}

    def _described(self, instance):
        names = {"PrivateIpAddress": instance.address, "PrivateDnsName": self._world.name_for(instance)}
        return {
            "InstanceId": instance.id,
            "State": {"Name": instance.state},
            "Placement": {"AvailabilityZone": f"{REGION}a"},
            **({} if instance.state == "terminated" else names),
        }
