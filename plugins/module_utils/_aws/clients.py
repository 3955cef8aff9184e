"""boto3's clients, and their errors in plain words. boto3 is imported only when a call is made."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any, Iterator, Mapping, NamedTuple

from .._core.errors import NodenameError, shown
from .._core.names import valid_region

# boto3 doubles its pauses, so these add up to 31 seconds at most.
_ATTEMPTS = 6
_THROTTLED = ("RequestLimitExceeded", "RequestThrottled", "ResourceContention", "Throttling", "ThrottlingException")
_DENIED = ("UnauthorizedOperation", "AccessDenied", "AccessDeniedException")
_REJECTED = ("AuthFailure", "ExpiredToken", "InvalidClientTokenId", "RequestExpired", "SignatureDoesNotMatch")


class AwsService(NamedTuple):
    """`name` is boto3's, and `remedy` is for an error that has no better one."""

    name: str
    title: str
    remedy: str
    without_boto3: str


def connect(service: AwsService, action: str, region: str | None, profile: str | None, endpoint_url: str | None) -> Any:
    """`action` is the first that the client is needed for."""
    try:
        import boto3
        import botocore.session
        from botocore.config import Config
    except ImportError:
        raise NodenameError(f"{service.without_boto3} Install it: {sys.executable} -m pip install boto3") from None
    with translated(service, action):
        settings = botocore.session.get_session()
        session = boto3.session.Session(botocore_session=settings, profile_name=profile or None)
        region = region or os.environ.get("AWS_REGION") or session.region_name
        if not region:
            raise NodenameError("No AWS region is set. Set region (nodename_aws_region in the roles) or AWS_REGION.")
        attempts = settings.get_config_variable("max_attempts") or _ATTEMPTS
        config = Config(connect_timeout=5, read_timeout=30, retries={"total_max_attempts": attempts})
        return session.client(service.name, valid_region(region), endpoint_url=endpoint_url or None, config=config)


@contextlib.contextmanager
def translated(service: AwsService, action: str) -> Iterator[None]:
    """Turn boto3's errors into one line that names the IAM action."""
    from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
    from botocore.parsers import ResponseParserError

    try:
        yield
    except NoCredentialsError:
        raise NodenameError(
            f"No AWS credentials were found for {action}. Set a profile, or AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or give the controller an IAM role."
        ) from None
    except ClientError as error:
        # Assuming a profile's role happens inside the first call, and fails under its own name.
        failed = f"sts:{error.operation_name}" if error.operation_name.startswith("AssumeRole") else action
        raise NodenameError(_refusal(failed, error.response.get("Error", {}), service.remedy)) from None
    except ResponseParserError:
        raise NodenameError(
            f"The answer to {action} is not the {service.title} API's. Check the endpoint URL."
        ) from None
    except (BotoCoreError, ValueError) as error:
        reason = " ".join(str(error).split()).rstrip(".")
        raise NodenameError(f"Cannot call {action}: {reason}. Check the profile, region and endpoint URL.") from None


def _refusal(action: str, error: Mapping[str, str], remedy: str) -> str:
    code = error.get("Code", "")
    if code in _DENIED:
        return f"The AWS credentials lack the permission {action} ({code}). Allow it in their IAM policy."
    if code in _REJECTED:
        return f"AWS rejected the credentials for {action} ({code}). Renew them, and check the clock and the region."
    if code in _THROTTLED:
        return f"AWS kept throttling {action} ({code}). Try again later, or raise AWS_MAX_ATTEMPTS."
    return f"{action} failed with {shown(code)}: {shown(error.get('Message', ''))}. {remedy}"
