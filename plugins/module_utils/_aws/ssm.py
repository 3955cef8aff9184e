"""One SecureString in the Parameter Store of AWS Systems Manager."""

from __future__ import annotations

import os

from .._core.errors import NodenameError
from . import clients

_SSM = clients.AwsService(
    "ssm", "SSM", "Check the parameter's name, and the policy of its KMS key.", "The SSM parameter needs boto3."
)
_GET, _PUT, _DESCRIBE = "ssm:GetParameter", "ssm:PutParameter", "ssm:DescribeParameters"


class Parameter:
    def __init__(self, name: str, region: str = "", profile: str = "", endpoint_url: str = "") -> None:
        # The boto3 of a distribution may be too old to read these by itself.
        url = endpoint_url or os.environ.get("AWS_ENDPOINT_URL_SSM") or os.environ.get("AWS_ENDPOINT_URL")
        self.name, self._client = name, clients.connect(_SSM, _GET, region, profile, url)
        self.region = str(self._client.meta.region_name)

    def read(self) -> str | None:
        """None if there is no such parameter."""
        with clients.translated(_SSM, f"{_GET} on {self.name}, with kms:Decrypt on its key"):
            try:
                answer = self._client.get_parameter(Name=self.name, WithDecryption=True)
            except self._client.exceptions.ParameterNotFound:
                return None
        if "Parameter" not in answer:
            raise NodenameError(f"The answer to {_GET} is not the SSM API's. Check the endpoint URL.")
        return str(answer["Parameter"]["Value"])

    def key(self) -> str:
        """The KMS key that it is encrypted with, or "" if it is not."""
        filters = [{"Key": "Name", "Option": "Equals", "Values": [self.name]}]
        with clients.translated(_SSM, _DESCRIBE):
            pages = self._client.get_paginator("describe_parameters").paginate(ParameterFilters=filters)
            return next((str(each.get("KeyId", "")) for page in pages for each in page["Parameters"]), "")

    def write(self, text: str, key: str) -> None:
        """Without a `key`, SSM takes the account's default, whichever the parameter had."""
        arguments = {"Name": self.name, "Value": text, "Type": "SecureString", "Overwrite": True}
        with clients.translated(_SSM, f"{_PUT} on {self.name}, with kms:Encrypt on its key"):
            self._client.put_parameter(**arguments, **({"KeyId": key} if key else {}))
