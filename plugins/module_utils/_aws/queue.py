"""The calls to SQS and to Auto Scaling. No error holds a receipt handle or a lifecycle token."""

from __future__ import annotations

import re
import threading
from dataclasses import dataclass, field
from typing import Any, Callable, Mapping
from urllib.parse import urlsplit

from .clients import AwsService, connect, translated
from .events import Hook, Notice

_SQS = AwsService("sqs", "SQS", "Check nodename_queue_url, the region and the account.", "The queue needs boto3.")
_AUTO_SCALING = AwsService(
    "autoscaling",
    "Auto Scaling",
    "Check the group, the hook, the region and the account.",
    "Lifecycle hooks need boto3.",
)
_BATCH_SIZE = 10
# AWS takes no other token, and the instance id serves without one.
_TOKEN_LENGTH = 36
_REGION = r"([a-z]+(?:-[a-z]+)+-\d+)"
_QUEUE_HOST = re.compile(rf"(?:^|\.)sqs(?:-fips)?\.{_REGION}\.|^{_REGION}\.queue\.")
_SECRET_ARGUMENTS = ("ReceiptHandle", "LifecycleActionToken")


@dataclass(frozen=True)
class Message:
    """`sent` is in seconds since the epoch."""

    id: str
    sent: float
    body: str = field(repr=False)
    handle: str = field(repr=False)


def region_of_queue(url: str) -> str:
    """The region in a queue's URL, or "" if it tells none."""
    host = urlsplit(url).hostname or ""
    found = _QUEUE_HOST.search(host)
    return (found[1] or found[2]) if found else "us-east-1" if host == "queue.amazonaws.com" else ""


def _never(said: str) -> bool:
    return False


def _handle_lapsed(said: str) -> bool:
    """The message has been deleted, or has returned to the queue."""
    return bool(re.match(r"ReceiptHandleIsInvalid|\S*MessageNotInflight|InvalidParameterValue .*ReceiptHandle", said))


def _action_over(said: str) -> bool:
    return "no active lifecycle action found" in said.lower()


def _request(
    service: AwsService, client: Any, method: str, arguments: Mapping[str, object], harmless: Callable[[str], bool]
) -> Any:
    """AWS's answer, or None after an error whose code and message are `harmless`."""
    from botocore.exceptions import ClientError

    with translated(service, f"{service.name}:{client.meta.method_to_api_mapping[method]}"):
        try:
            return getattr(client, method)(**arguments)
        except ClientError as failure:
            error = failure.response.get("Error", {})
            for secret in filter(None, map(arguments.get, _SECRET_ARGUMENTS)):
                error["Message"] = (error.get("Message") or "").replace(str(secret), "***")
            if harmless(f"{error.get('Code')} {error.get('Message')}"):
                return None
            raise


class Queue:
    """One SQS queue. `region` counts only if the URL tells none."""

    def __init__(self, url: str, region: str = "", profile: str = "") -> None:
        self._url = url
        self._client = connect(_SQS, "sqs:ReceiveMessage", region_of_queue(url) or region, profile, None)
        self.region: str = self._client.meta.region_name

    def receive(self, wait: int, hide: int) -> list[Message]:
        """Wait up to `wait` seconds for some messages, and hide them for `hide` seconds."""
        options = {"MaxNumberOfMessages": _BATCH_SIZE, "AttributeNames": ["SentTimestamp"]}
        answer = self._call("receive_message", _never, WaitTimeSeconds=wait, VisibilityTimeout=hide, **options)
        return [
            Message(
                each["MessageId"], int(each["Attributes"]["SentTimestamp"]) / 1000, each["Body"], each["ReceiptHandle"]
            )
            for each in answer.get("Messages", [])
        ]

    def hide(self, message: Message, seconds: int) -> None:
        """With 0, the message is back in the queue at once."""
        self._call("change_message_visibility", _handle_lapsed, ReceiptHandle=message.handle, VisibilityTimeout=seconds)

    def delete(self, message: Message) -> None:
        self._call("delete_message", _handle_lapsed, ReceiptHandle=message.handle)

    def _call(self, method: str, harmless: Callable[[str], bool], **arguments: object) -> Any:
        return _request(_SQS, self._client, method, {"QueueUrl": self._url, **arguments}, harmless)


class Hooks:
    """Lifecycle actions, in their event's region or else in `region`. A call returns whether the action was active."""

    def __init__(self, region: str, profile: str = "") -> None:
        self._region, self._profile = region, profile
        self._clients: dict[str, Any] = {}
        self._lock = threading.Lock()

    def keep_alive(self, notice: Notice, hook: Hook) -> bool:
        return self._call("record_lifecycle_action_heartbeat", notice, hook)

    def complete(self, notice: Notice, hook: Hook) -> bool:
        return self._call("complete_lifecycle_action", notice, hook, LifecycleActionResult="CONTINUE")

    def _call(self, method: str, notice: Notice, hook: Hook, **more: str) -> bool:
        arguments = {
            "AutoScalingGroupName": hook.group,
            "LifecycleHookName": hook.name,
            "InstanceId": notice.instance_id,
        }
        token = {"LifecycleActionToken": hook.token} if len(hook.token) == _TOKEN_LENGTH else {}
        client = self._client(notice.region or self._region)
        return _request(_AUTO_SCALING, client, method, {**arguments, **token, **more}, _action_over) is not None

    def _client(self, region: str) -> Any:
        with self._lock:
            if region not in self._clients:
                action = "autoscaling:CompleteLifecycleAction"
                self._clients[region] = connect(_AUTO_SCALING, action, region, self._profile, None)
            return self._clients[region]
