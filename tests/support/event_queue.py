"""A queue in moto, behind a server that notes every call and answers the two lifecycle calls, which moto lacks."""

import contextlib
import http.client
import json
import threading
import uuid
from datetime import datetime, timezone
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import boto3

from tests.support.moto_server import REGION, MotoServer

ACCOUNT = "123456789012"
COMPLETE, HEARTBEAT = "autoscaling:CompleteLifecycleAction", "autoscaling:RecordLifecycleActionHeartbeat"
RECEIVE, HIDE, DELETE = "sqs:ReceiveMessage", "sqs:ChangeMessageVisibility", "sqs:DeleteMessage"


def instance(number):
    return f"i-0e{number:015x}"


def event(source, kind, detail, age=0, now=None):
    time = datetime.fromtimestamp((now or datetime.now(timezone.utc).timestamp()) - age, timezone.utc)
    common = {"id": str(uuid.uuid4()), "account": ACCOUNT, "region": REGION, "time": f"{time:%Y-%m-%dT%H:%M:%SZ}"}
    return {"source": source, "detail-type": kind, **common, "detail": detail}


def spot(instance_id, age=0, action="terminate", now=None):
    detail = {"instance-id": instance_id, "instance-action": action}
    return event("aws.ec2", "EC2 Spot Instance Interruption Warning", detail, age, now)


def rebalance(instance_id, **when):
    return event("aws.ec2", "EC2 Instance Rebalance Recommendation", {"instance-id": instance_id}, **when)


def state_change(instance_id, state, **when):
    detail = {"instance-id": instance_id, "state": state}
    return event("aws.ec2", "EC2 Instance State-change Notification", detail, **when)


def scheduled(*instance_ids, start=None, end=None, now=None, **more):
    entities = [{"entityValue": each} for each in instance_ids]
    times = {key: formatdate(time, usegmt=True) for key, time in (("startTime", start), ("endTime", end)) if time}
    detail = {"service": "EC2", "eventTypeCategory": "scheduledChange", "affectedEntities": entities, **times, **more}
    return event("aws.health", "AWS Health Event", detail, now=now)


def lifecycle(instance_id, launch=False, age=0, now=None, **more):
    detail = {
        "AutoScalingGroupName": "workers",
        "LifecycleHookName": "nodes",
        "LifecycleActionToken": f"secret-token-{instance_id[2:]}".ljust(36, "1" if launch else "0"),
        "LifecycleTransition": f"autoscaling:EC2_INSTANCE_{'LAUNCHING' if launch else 'TERMINATING'}",
        "EC2InstanceId": instance_id,
        **more,
    }
    kind = f"EC2 Instance-{'launch' if launch else 'terminate'} Lifecycle Action"
    return event("aws.autoscaling", kind, detail, age, now)


class Call(NamedTuple):
    action: str
    region: str
    params: dict


class EventQueue:
    """`denied` holds the actions that are refused, and `watch` is told of each call before it is answered."""

    def __init__(self):
        self.calls, self.completed, self.denied, self.watch = [], [], set(), lambda call: None

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self.moto = stack.enter_context(MotoServer())
            self.sqs = self.client("sqs")
            self.url = self.sqs.create_queue(QueueName="events")["QueueUrl"]
            stack.callback(self._delete_queues)
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _Handler))
            server.owner = self
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            self._stack = stack.pop_all()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        self.env = {**self.moto.env, "AWS_ENDPOINT_URL": endpoint, "AWS_DEFAULT_REGION": REGION}
        return self

    def __exit__(self, *_):
        self._stack.close()

    def _delete_queues(self):
        for url in self.sqs.list_queues().get("QueueUrls", []):
            self.sqs.delete_queue(QueueUrl=url)

    def client(self, service):
        """Its calls are not noted."""
        return boto3.session.Session().client(service, REGION, endpoint_url=self.moto.endpoint)

    def send(self, *bodies):
        for body in bodies:
            self.sqs.send_message(QueueUrl=self.url, MessageBody=body if isinstance(body, str) else json.dumps(body))

    def counts(self):
        """The numbers of visible and of hidden messages."""
        found = self.sqs.get_queue_attributes(QueueUrl=self.url, AttributeNames=["All"])["Attributes"]
        return int(found["ApproximateNumberOfMessages"]), int(found["ApproximateNumberOfMessagesNotVisible"])

    def made(self, action):
        return [call for call in self.calls if call.action == action]

    def secrets(self):
        """The receipt handles and lifecycle tokens that were used."""
        return {call.params.get(key) for call in self.calls for key in ("ReceiptHandle", "LifecycleActionToken")} - {
            None
        }

    def answer(self, call):
        """The status and the body, or None for a call that is moto's."""
        self.calls.append(call)
        self.watch(call)
        if call.action in self.denied:
            if call.action.startswith("sqs:"):
                return 403, json.dumps({"__type": "AccessDenied", "message": str(call.params)})
            if call.action.startswith("ec2:"):
                return 403, "<Response><Errors><Error><Code>UnauthorizedOperation</Code></Error></Errors></Response>"
            return 403, _error("AccessDenied", call.params)
        if call.action not in (COMPLETE, HEARTBEAT):
            return None
        if call.params["InstanceId"] in self.completed:
            token = call.params.get("LifecycleActionToken")
            return 400, _error("ValidationError", f"No active Lifecycle Action found with token {token}")
        if call.action == COMPLETE:
            self.completed.append(call.params["InstanceId"])
        name = call.params["Action"]
        return 200, f"<{name}Response><{name}Result/></{name}Response>"


def _error(code, message):
    return f"<ErrorResponse><Error><Code>{code}</Code><Message>{message}</Message></Error></ErrorResponse>"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        region, service = self.headers["Authorization"].split("/")[2:4]
        target = self.headers.get("X-Amz-Target")
        params = json.loads(body) if target else dict(parse_qsl(body.decode()))
        call = Call(f"{service}:{target.rpartition('.')[2] if target else params['Action']}", region, params)
        status, text = self.server.owner.answer(call) or self._ask_moto(body)
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def _ask_moto(self, body):
        with contextlib.closing(http.client.HTTPConnection(urlsplit(self.server.owner.moto.endpoint).netloc)) as moto:
            moto.request("POST", self.path, body, dict(self.headers))
            response = moto.getresponse()
            return response.status, response.read().decode()

    def log_message(self, *_):
        pass
