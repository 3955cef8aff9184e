"""The playbook publish_join, what else reads its parameter, and the examples of docs/boot.md."""

import json
import re
import shlex
import time

import pytest
import yaml

from ansible_collections.nodename.kube.plugins.plugin_utils._boot import parameter, settings_files
from tests.support import ansible
from tests.support.boot import PARAMETER, Store
from tests.support.event_queue import EventQueue
from tests.support.fleet import through
from tests.support.kubernetes import NEW, OLD

EXAMPLES = ansible.ROOT / "docs/examples/boot"
RESOURCES = yaml.safe_load((EXAMPLES / "workers.yml").read_text())["Resources"]
KEY = "alias/kube/prod/join"


@pytest.fixture
def aws():
    with EventQueue() as queue:
        queue.store = Store(queue.moto.endpoint)
        yield queue
        queue.store.clear()


def publish(api, aws, *args, **settings):
    variables = {**through(api), "nodename_join_parameter": PARAMETER, **settings}
    return ansible.playbook("nodename.kube.publish_join", "-e", json.dumps(variables), *args, env=aws.env)


def from_the_unit(api, aws, folder, playbook):
    """The example's own command and settings."""
    settings = yaml.safe_load((EXAMPLES / "cluster.yml").read_text())
    path = folder / "cluster.yml"
    path.write_text(json.dumps({**settings, **through(api), "nodename_join_parameter": PARAMETER}))
    command = re.search(r"ExecStart=(.*)", (EXAMPLES / "nodename@.service").read_text())[1]
    argv = shlex.split(command.replace("%i", playbook).replace("/etc/nodename/cluster.yml", shlex.quote(str(path))))
    return ansible.run(*argv, "-vvv", "--diff", env=aws.env)


def actions(policy):
    return {action for statement in policy["PolicyDocument"]["Statement"] for action in statement["Action"]}


def test_the_timer_publishes_and_renews(cluster, api, aws, tmp_path):
    cluster.add_joined("cp1", control_plane=True)
    aws.store.write("placeholder")
    run = from_the_unit(api, aws, tmp_path, "publish_join").ok().says("changed=1")
    first = aws.store.read()
    assert list(first) == ["schema", "endpoint", "ca_cert_hash", "token", "expires", "kube_version"]
    assert (first["kube_version"], api.accepts(first["token"]), first["token"][7:] in run.output) == (NEW, True, False)
    assert 10_000 < parameter.parse(json.dumps(first), "").expires - time.time() <= 10_800
    allowed = actions(RESOURCES["PublishPolicy"]["Properties"])
    assert {call.action for call in aws.calls} == {action for action in allowed if not action.startswith("kms:")}

    publish(api, aws).ok().says("changed=0")

    aws.store.write({**first, "expires": time.time() + 60, "kube_version": OLD}, KeyId=KEY)
    stale = aws.store.read()
    from_the_unit(api, aws, tmp_path, "audit_cluster").says("join_token_expiring", "join_version_outdated")
    publish(api, aws, "--check").ok().says("would get a token")
    assert (aws.store.read(), len(cluster.tokens())) == (stale, 1)
    publish(api, aws).ok()
    assert aws.made("ssm:PutParameter")[-1].params["KeyId"] == KEY
    assert aws.store.read()["token"] != first["token"]
    assert (api.accepts(first["token"]), len(cluster.tokens())) == (True, 2)


def test_a_run_that_cannot_publish_leaves_no_token(cluster, api, aws):
    cluster.add_joined("cp1", control_plane=True)
    foreign = parameter.Invitation("other:6443", "0" * 64, f"others.{'1' * 16}", time.time() + 900, NEW)
    aws.store.write(foreign.dumps())
    publish(api, aws).fails("a live token of another cluster, at other:6443")
    aws.store.clear()
    aws.denied.add("ssm:PutParameter")
    publish(api, aws).fails("ssm:PutParameter", "kms:Encrypt", "the account's default key")
    assert cluster.tokens() == []


def test_an_upgrade_refreshes_it_through_a_control_plane(cluster, aws):
    cluster.add_joined("cp1", control_plane=True)
    aws.store.write("placeholder")
    cluster.play("upgrade", env=aws.env, nodename_join_parameter=PARAMETER).ok()
    assert (aws.store.read()["kube_version"], cluster.api.accepts(aws.store.read()["token"])) == (NEW, True)


@pytest.mark.peers
def test_cfn_lint_accepts_the_template():
    assert ansible.run("cfn-lint", EXAMPLES / "workers.yml").ok().output == ""


def test_the_examples_agree_with_each_other():
    user_data = (EXAMPLES / "user-data.cfg").read_text()
    launched = RESOURCES["LaunchTemplate"]["Properties"]["LaunchTemplateData"]["UserData"]["Fn::Base64"]["Fn::Sub"]
    (written,) = yaml.safe_load(user_data)["write_files"]
    name = settings_files.parse(written["content"], written["path"])["nodename_join_parameter"]
    assert launched.replace("${JoinParameter}", name) == user_data
    assert user_data in (ansible.ROOT / "docs/boot.md").read_text()
    assert yaml.safe_load((EXAMPLES / "cluster.yml").read_text())["nodename_join_kms_key"] == f"alias{name}"
    assert actions(RESOURCES["WorkerRole"]["Properties"]["Policies"][0]) == {"ssm:GetParameter", "kms:Decrypt"}
    events = json.loads((EXAMPLES.parent / "events/iam-policy.json").read_text())
    assert actions(RESOURCES["EventsPolicy"]["Properties"]) == actions({"PolicyDocument": events})
    hooks = {hook["LifecycleHookName"] for hook in RESOURCES["Group"]["Properties"]["LifecycleHookSpecificationList"]}
    assert hooks == set(RESOURCES["LifecycleRule"]["Properties"]["EventPattern"]["detail"]["LifecycleHookName"])


def test_systemd_accepts_the_timers():
    timers = sorted(EXAMPLES.glob("*.timer"))
    assert len(timers) == 2
    assert "nodename@" not in ansible.run("systemd-analyze", "verify", *timers).ok().output
