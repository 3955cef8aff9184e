"""`nodename-boot name` and its settings files, on hosts that are folders."""

import contextlib
import copy
import io
import zipfile

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._boot import bundle, main, settings_files
from tests.support import layouts
from tests.support.boot import bake, boot
from tests.support.metadata import DOCUMENT
from tests.support.steps import configure, flags

DROP_IN = "/etc/nodename/boot.d/50-group.yml"
INSTALLERS = {
    **{name: make() for name, make in layouts.LAYOUTS.items()},
    "k3s": layouts.supervisor("k3s"),
    "rke2": layouts.supervisor("rke2", "server"),
    "none": {},
}


def holds(host):
    return [path for path in host.files() if path.endswith("nodename-boot-hold.conf")]


def join(host, installer, name):
    if installer in ("k3s", "rke2"):
        return host.join_supervised(name, f"/var/lib/rancher/{installer}")
    return host.join(name)


def become_another_instance(host):
    host.instance.instance_id, host.instance.private_ipv4 = "i-0c0c0c0c0c0c0c0c0", "10.0.9.9"
    host.instance.local_hostname = "ip-10-0-9-9.corp.example.com"


@pytest.fixture
def host(sandbox):
    return bake(layouts.lay(sandbox.add("worker"), layouts.deb()))


@pytest.mark.parametrize("installer", INSTALLERS)
def test_it_writes_what_configure_writes(sandbox, installer):
    sandbox.vars.update(nodename_cluster_dns="10.96.0.10,169.254.20.10", nodename_kube_proxy="host")
    booted = bake(layouts.lay(sandbox.add("booted"), INSTALLERS[installer]))
    twin = sandbox.add("twin")
    twin.instance = copy.copy(booted.instance)
    layouts.lay(twin, {path: text.decode() for path, text in booted.files().items()})

    boot(booted, "name").ok().says(f"The node name is {booted.ec2_name}")

    written = configure(twin)
    assert written
    assert booted.files() == twin.files()
    assert [path for path in written if booted.path(path).stat().st_mode != twin.path(path).stat().st_mode] == []
    boot(booted, "name").ok().says("Its files are as they should be")


def test_a_joined_host_keeps_its_name(host):
    bake(host.join("registered"), nodename_strategy="instance_id")
    boot(host, "name").ok()
    assert flags(host, "hostname-override") == ["registered"]


def test_an_image_with_the_builders_name_gets_its_own(host):
    boot(host, "name").ok()
    become_another_instance(host)
    boot(host, "name").ok()
    assert flags(host, "hostname-override") == ["ip-10-0-9-9.eu-west-1.compute.internal"]
    assert [path for path, text in host.files().items() if host.short.encode() in text] == []


@pytest.mark.parametrize("named_first", [True, False])
@pytest.mark.parametrize(
    ("installer", "unit"), [("deb", "kubelet"), ("kubespray", "kubelet"), ("k3s", "k3s-agent"), ("rke2", "rke2-server")]
)
def test_a_copy_of_a_joined_host_is_held_back(sandbox, installer, unit, named_first):
    host = bake(layouts.lay(sandbox.add("worker"), INSTALLERS[installer]))
    if named_first:
        boot(host, "name").ok()
    boot(join(host, installer, host.ec2_name), "name").ok()
    original, before = copy.copy(host.instance), host.files()

    become_another_instance(host)
    boot(host, "name").fails(original.instance_id, host.instance.instance_id, host.ec2_name, "kept from starting")

    (hold,) = holds(host)
    assert hold.startswith(f"/etc/systemd/system/{unit}.service.d/")
    assert f"ConditionPathExists=!{hold}\n" in host.read(hold)
    assert host.files() == {**before, hold: host.read(hold).encode()}
    sandbox.metadata.fail(DOCUMENT, 404)
    boot(host, "name").fails("stays held back")

    sandbox.metadata.instances[host.name] = original
    boot(host, "name").ok()
    assert host.files() == before


def test_a_copy_that_was_reset_is_released_under_its_own_name(host):
    boot(host.join(host.ec2_name), "name").ok()
    become_another_instance(host)
    boot(host, "name").fails("kubeadm reset")
    for path in ("/etc/kubernetes/kubelet.conf", "/var/lib/kubelet/pki/kubelet-client-current.pem"):
        host.path(path).unlink()
    boot(host, "name").ok().says("ip-10-0-9-9.eu-west-1.compute.internal")
    assert holds(host) == []


def test_a_copy_of_an_eks_node_takes_its_own_name(sandbox):
    host = bake(layouts.lay(sandbox.add("worker"), layouts.nodeadm()))
    boot(host, "name").ok()
    become_another_instance(host)
    boot(host, "name").ok()
    assert flags(host, "hostname-override") == ["ip-10-0-9-9.eu-west-1.compute.internal"]


def test_without_metadata_a_joined_host_starts_and_a_new_one_gets_no_name(host):
    before = host.files()
    host.sandbox.metadata.fail(DOCUMENT, 404, 404)
    assert len(boot(host, "name").fails("Cannot read EC2 metadata").output.splitlines()) == 1
    assert host.files() == before

    before = host.join("registered").files()
    boot(host, "name").ok().says("starts with its files as they are")
    assert host.files() == before


def test_without_metadata_the_firmware_still_tells_a_copy(host):
    boot(host.join(host.ec2_name), "name").ok()
    host.write("/sys/devices/virtual/dmi/id/board_asset_tag", "i-0c0c0c0c0c0c0c0c0\n")
    host.sandbox.metadata.fail(DOCUMENT, 404)
    boot(host, "name").fails("this is i-0c0c0c0c0c0c0c0c0")
    assert holds(host)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("", "ip-10-0-0-1.eu-west-1.compute.internal"),
        ("---\n# nothing yet\n", "ip-10-0-0-1.eu-west-1.compute.internal"),
        ("\ufeff---\r\nnodename_strategy: Instance-ID  # as in EKS\r\n", "i-00000000000000001"),
        ('{\n\t"nodename_strategy": "short"\n}', "ip-10-0-0-1"),
        ("nodename_strategy: local_hostname\nnodename_domain: lab.example.net.\n", "ip-10-0-0-1.lab.example.net"),
        ("kube_node_name: 0123\n", "0123"),
        ("kube_node_name: Pinned\nnodename_ec2: no\n", "pinned"),
    ],
)
def test_settings_as_people_type_them(host, text, name):
    boot(host.write(DROP_IN, text), "name").ok()
    assert flags(host, "hostname-override") == [name]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("nodename_stratgy: short", "Did you mean nodename_strategy?"),
        ("nodename_colour: blue", "nodename_colour is not a setting"),
        ("nodename_strategy: long", "must be one of"),
        ("nodename_strategy=short", "does not hold a mapping"),
        ("a: b\n\tnodename_strategy: short", "on line 2"),
        ("a: b\n---\nnodename_strategy: short", "2 YAML documents"),
        ("kube_version: 1.30", "all three parts"),
        ("kube_node_name: '{{ ds.meta_data.instance_id }}'", "holds a template"),
        ("kube_node_name: {{ name }}", "YAML"),
        ("nodename_join_parameter: !vault x", "not plain YAML"),
        ("nodename_kubeadm_overrides: {JoinConfiguration: {nodeRegistration: {name: a}}}", "may not set a name"),
    ],
)
def test_a_wrong_setting_names_its_file_before_anything_is_asked_or_written(host, text, words):
    before = host.write(DROP_IN, text).files()
    assert len(boot(host, "name").fails(DROP_IN, words).output.splitlines()) == 1
    assert (host.files(), host.sandbox.metadata.requests) == (before, [])


def test_the_strategy_inventory_never_makes_a_name_up(host):
    boot(bake(host, nodename_strategy="inventory"), "name").fails("there is no inventory")


def test_later_files_win_and_overrides_are_merged(host):
    def overrides(**args):
        return {"JoinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": args}}}

    bake(host, nodename_strategy="short", nodename_kubeadm_overrides=overrides(v="2"))
    host.write(DROP_IN, yaml.safe_dump({"nodename_kubeadm_overrides": overrides(**{"node-labels": "a=b"})}))
    host.write("/etc/nodename/boot.d/60-last.yaml", "nodename_strategy: instance_id\nteam: storage\n")
    host.write("/etc/nodename/boot.d/70-old.yml.bak", "nodename_strategy: short\n")
    boot(host, "name").ok().says(host.instance.instance_id, "70-old.yml.bak is not read", "'team' is not a setting")
    registration = yaml.safe_load(host.read("/etc/kubernetes/kubeadm-join.yaml"))["nodeRegistration"]
    assert [arg["name"] for arg in registration["kubeletExtraArgs"]][-2:] == ["v", "node-labels"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*"\n\t :-{}[]'\"#&*!?a1", "kube_node_name", "---", "<<", "2030-99-01"])).map("".join))
def test_any_text_gives_settings_or_a_message(text):
    with contextlib.suppress(NodenameError):
        assert isinstance(settings_files.parse(text, "boot.yml"), dict)


@pytest.mark.parametrize("root", ["", "/nonexistent", "/tmp/.."])
def test_a_doubtful_root_is_refused(root, capsys):
    with pytest.raises(SystemExit):
        main._parser().parse_args(["name", "--root", root])
    assert "--root" in capsys.readouterr().err


def test_unattended_it_backs_off_until_the_name_can_be_had(host, monkeypatch):
    slept = []
    monkeypatch.setattr(main.time, "sleep", slept.append)
    host.sandbox.metadata.fail(DOCUMENT, *[404] * 8)
    lines = boot(host, "join", "--unattended").ok().output.splitlines()
    assert ["Trying again" in line for line in lines] == [*[True] * 8, False]
    assert slept[:5] == sorted(slept[:5])
    assert slept[0] <= 2 < 45 <= slept[-1] <= 60
    boot(host, "join").fails("nodename_join_parameter is not set")


def test_the_program_is_small_and_holds_nothing_of_ansible():
    built = bundle.program()
    bundle.program.cache_clear()
    assert built == bundle.program()
    assert len(built) < 1_000_000
    entries = zipfile.ZipFile(io.BytesIO(built)).infolist()
    assert {entry.date_time for entry in entries} == {(1980, 1, 1, 0, 0, 0)}
    folders = {part for entry in entries for part in entry.filename.split("/")}
    assert not folders & {"_ansible", "_engine", "_operations", "_workflows"}
