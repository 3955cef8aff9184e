"""Read a parameter with the instance's role and without boto3, which takes half as long to load as a whole join.

This serves only an instance with no AWS settings of its own. Anything else, and every failure, is left to boto3.
"""

from __future__ import annotations

import contextlib
import hashlib
import hmac
import http.client
import json
import os
import re
import time
from typing import Mapping
from urllib.parse import urlsplit

from .._core.errors import NodenameError
from .imds import read_role

_TIMEOUT = 5
_USUAL_REGION = re.compile(r"(af|ap|ca|eu|il|me|mx|sa|us|us-gov)-[a-z]+-\d+")


def signed(headers: Mapping[str, str], body: bytes, region: str, role: Mapping[str, str], now: str) -> dict[str, str]:
    """The headers of a POST to SSM's /, with Signature Version 4. `now` is as in 20300131T120000Z."""
    every = dict(sorted({**headers, "x-amz-date": now, "x-amz-security-token": role["Token"]}.items()))
    names, scope = ";".join(every), (now[:8], region, "ssm", "aws4_request")
    lines = [f"{name}:{value}" for name, value in every.items()]
    request = "\n".join(["POST", "/", "", *lines, "", names, hashlib.sha256(body).hexdigest()])
    text = "\n".join(["AWS4-HMAC-SHA256", now, "/".join(scope), hashlib.sha256(request.encode()).hexdigest()])
    key = f"AWS4{role['SecretAccessKey']}".encode()
    for part in (*scope, text):
        key = hmac.digest(key, part.encode(), "sha256")
    credential = "/".join([role["AccessKeyId"], *scope])
    return {
        **every,
        "authorization": f"AWS4-HMAC-SHA256 Credential={credential}, SignedHeaders={names}, Signature={key.hex()}",
    }


def _has_own_settings() -> bool:
    own = any(name.startswith("AWS_") or name.lower().endswith("_proxy") for name in os.environ)
    return own or os.path.exists(os.path.expanduser("~/.aws"))


def read(name: str, region: str, endpoint_url: str, imds_endpoint: str) -> str | None:
    """None if boto3 has to be asked."""
    url = urlsplit(endpoint_url or f"https://ssm.{region}.amazonaws.com")
    if _has_own_settings() or not _USUAL_REGION.fullmatch(region) or url.path or url.username:
        return None
    body = json.dumps({"Name": name, "WithDecryption": True}).encode()
    headers = {
        "host": url.netloc,
        "content-type": "application/x-amz-json-1.1",
        "x-amz-target": "AmazonSSM.GetParameter",
    }
    connect = http.client.HTTPConnection if url.scheme == "http" else http.client.HTTPSConnection
    with contextlib.suppress(NodenameError, OSError, ValueError, KeyError, TypeError, http.client.HTTPException):
        headers = signed(
            headers, body, region, read_role(imds_endpoint), time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        )
        with contextlib.closing(connect(url.netloc, timeout=_TIMEOUT)) as connection:
            connection.request("POST", "/", body, headers)
            return str(json.load(connection.getresponse())["Parameter"]["Value"])
    return None
