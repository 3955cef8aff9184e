import json
import re

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._edit.flag_files import FlagFiles
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.registry import layout_of
from tests.support import layouts
from tests.support.layouts import CONFIG_HEAD, DEB_ENV, DROP_INS, KUBEADM_CONFIG, KUBEADM_FLAGS, LAYOUTS, RPM_ENV, lay
from tests.support.steps import configure, facts, flags, requests

NAME = "ip-10-0-0-1.eu-west-1.compute.internal"
PROVIDER_ID = "aws:///eu-west-1a/i-00000000000000001"
OURS = f"--hostname-override={NAME} --provider-id={PROVIDER_ID}"
MINE = f"{DROP_INS}/20-mine.conf"
SERVERS = ["169.254.20.10", "fd00::a", "10.96.0.10"]


@pytest.fixture
def host(sandbox):
    return sandbox.add("w")


def servers(host):
    return facts(host)["cluster_dns"][0]["servers"]


def command(words):
    return {MINE: f"[Service]\nExecStart=\nExecStart=/usr/bin/kubelet {words}\n"}


@pytest.mark.parametrize(
    ("files", "path"),
    [(layouts.deb(), DEB_ENV), (layouts.rpm(), RPM_ENV), ({}, DEB_ENV), ({"/etc/os-release": "ID=rhel\n"}, RPM_ENV)],
)
def test_the_override_goes_where_it_wins_even_if_it_is_the_hostname(host, files, path):
    lay(host, files, {"/etc/hostname": f"{NAME}\n"})
    assert configure(host, "kubelet") == {path}
    assert host.read(path) == f'KUBELET_EXTRA_ARGS="{OURS}"\n'


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gets_every_setting(host, layout):
    host.vars.update(nodename_cluster_dns="169.254.20.10,FD00:0::A, 10.96.0.10", nodename_cloud_provider="external")
    configure(lay(host, LAYOUTS[layout]()))
    assert (flags(host, "hostname-override"), flags(host, "cloud-provider")) == ([NAME], ["external"])
    assert (servers(host), facts(host)["provider_id"]) == (SERVERS, PROVIDER_ID)


@pytest.mark.parametrize(
    "text",
    [
        "# mine\nKUBELET_EXTRA_ARGS=--v=2 --hostname-override=old --max-pods 50",
        '# mine\r\nKUBELET_EXTRA_ARGS="--v=2 --hostname-override old --max-pods 50"\r\n',
        "\ufeffKUBELET_EXTRA_ARGS='--v=2 --hostname_override=old --max-pods 50'\n# mine\n",
        'export KUBELET_EXTRA_ARGS="--v=2 -hostname-override=old --max-pods 50" # mine\n',
        '# mine\nKUBELET_EXTRA_ARGS="--v=2 \\\n\t--hostname-override \\\n\told \\\n\t--max-pods 50"\n',
        "# mine\r\nKUBELET_EXTRA_ARGS=--v=2 \\\r\n  --hostname-override=old \\\r\n  --max-pods 50\r\n",
        "# mine\nKUBELET_EXTRA_ARGS=--hostname-override=old --v=2 --hostname-override= --max-pods 50\n",
        '# mine\nKUBELET_EXTRA_ARGS="--v=2 --hostname-override=old.a.example old.b.example --max-pods 50"\n',
        '# mine\nKUBELET_EXTRA_ARGS="--v=2 --hostname-override=$(echo old) --max-pods 50"\n',
        "# mine\n  KUBELET_EXTRA_ARGS = --v=2\t--hostname-override='old'\t--max-pods\t50\n",
        "# mine\nKUBELET_EXTRA_ARGS=--hostname-override=old\nKUBELET_EXTRA_ARGS=--v=2 --max-pods 50\n",
    ],
)
def test_an_old_override_is_replaced_and_the_rest_stays(host, text):
    configure(lay(host, layouts.deb(), {DEB_ENV: text}), "kubelet")
    assert [flags(host, name) for name in ("hostname-override", "v", "max-pods")] == [[NAME], ["2"], ["50"]]
    assert "# mine\n" in host.read(DEB_ENV)
    assert "old" not in host.read(DEB_ENV)


@pytest.mark.parametrize(
    "files",
    [
        {KUBEADM_FLAGS: 'KUBELET_KUBEADM_ARGS="--hostname-override=old --v=2"\n'},
        {MINE: '[Service]\nEnvironment="KUBELET_EXTRA_ARGS=--hostname-override=old --v=2"\n', DEB_ENV: None},
        {
            MINE: "[Service]\nEnvironment=KUBELET_EXTRA_ARGS=--hostname-override=old\n",
            DEB_ENV: "KUBELET_EXTRA_ARGS=--v=2",
        },
        {MINE: "\ufeff[Service]\r\nEnvironment='KUBELET_CONFIG_ARGS=--v=2 --hostname-override old'\r\n"},
        command("$KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS --hostname-override=old --v=2"),
        command("--hostname-override old \\\n  $KUBELET_KUBEADM_ARGS \\\n  --v=2 $KUBELET_EXTRA_ARGS"),
        command("$KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS --v=2 --hostname-override=%H"),
        command("--hostname-override $old $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS --v=2"),
        command("$KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS --hostname-override ${old} --v=2"),
    ],
)
def test_an_old_override_is_replaced_in_every_place(host, files):
    configure(lay(host, layouts.deb(), files, {"/etc/hostname": NAME}), "kubelet")
    assert (set(flags(host, "hostname-override")), flags(host, "v")) == ({NAME}, ["2"])
    assert [path for path, text in host.files().items() if b"old" in text or b"%H" in text] == []


def test_an_override_that_cannot_be_made_to_win_is_an_error(host):
    lay(host, layouts.deb(), command("$KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS ${LAST}"))
    host.write(DEB_ENV, "LAST=--hostname-override=old\n")
    with pytest.raises(NodenameError, match=f"{MINE} stands in the way"):
        configure(host)


@pytest.mark.parametrize(
    "files",
    [
        {DEB_ENV: 'KUBELET_EXTRA_ARGS="--node-labels=token=s3cret"\n'},
        {DEB_ENV: None, MINE: "[Service]\nEnvironment=KUBELET_EXTRA_ARGS=--node-labels=token=s3cret\n"},
    ],
)
def test_a_secret_stays_on_the_host_and_in_its_flag(host, files):
    lay(host, layouts.deb(), files)
    assert "s3cret" not in host.inspect().dumps()
    (path,) = configure(host, "kubelet")
    assert f"--node-labels=token=s3cret {OURS}" in host.read(path)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("'--x=$(id)'", f"'--x=$(id) {OURS}'"),
        (r'"--x=\$(id)\`id\`"', rf'"--x=\$(id)\`id\` {OURS}"'),
        ('"--x={{7*7}}"', '"--x={{7*7}} ' + f'{OURS}"'),
    ],
)
def test_quoting_that_keeps_text_from_a_shell_stays(host, before, after):
    configure(host.write(DEB_ENV, f"KUBELET_EXTRA_ARGS={before}\n"), "kubelet")
    assert host.read(DEB_ENV) == f"KUBELET_EXTRA_ARGS={after}\n"


@pytest.mark.parametrize("field", ["local_hostname", "zone", "instance_id"])
@pytest.mark.parametrize("tail", ['" --evil="', "\n--evil", " --evil", "$(evil)", "{{evil}}", "'evil", "%Hevil"])
def test_metadata_adds_no_flag(host, field, tail):
    host.vars["nodename_strategy"] = "local_hostname"
    setattr(host.instance, field, getattr(host.instance, field).split()[0] + tail)
    try:
        written = json.dumps(requests(host))
    except NodenameError:
        written = ""
    assert "evil" not in written


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("aws:///eu-west-1a/i-0ffffffffffffffff", PROVIDER_ID),
        ("aws:///nonsense", PROVIDER_ID),
        ("aws:////i-00000000000000001", "aws:////i-00000000000000001"),
        ("kind://docker/w", "kind://docker/w"),
    ],
)
def test_a_provider_id_is_replaced_only_if_it_is_wrong(host, before, after):
    configure(host.write(DEB_ENV, f"export KUBELET_EXTRA_ARGS=--provider-id={before}\n"), "kubelet")
    assert flags(host, "provider-id") == [after]


def test_a_host_outside_ec2_gets_only_its_name(sandbox):
    host = sandbox.add("0123", nodename_ec2=False)
    configure(host, "kubelet")
    assert host.read(DEB_ENV) == 'KUBELET_EXTRA_ARGS="--hostname-override=0123"\n'


def test_only_one_cluster_dns_flag_is_left_since_they_add_up(host):
    host.vars["nodename_cluster_dns"] = SERVERS
    old = {
        KUBEADM_FLAGS: "KUBELET_KUBEADM_ARGS=--cluster-dns=10.0.0.2 --v=2\n",
        MINE: '[Service]\nEnvironment="KUBELET_EXTRA_ARGS=--cluster-dns 10.0.0.3"\n',
        DEB_ENV: None,
    }
    configure(lay(host, layouts.deb(), old), "kubelet")
    assert flags(host, "cluster-dns") == [",".join(SERVERS)]


@pytest.mark.parametrize(
    "files",
    [
        {KUBEADM_CONFIG: f"{CONFIG_HEAD}clusterDNS:\n- 169.254.20.10,10.96.0.10\n"},
        {KUBEADM_CONFIG: f"{CONFIG_HEAD}clusterDNS: 169.254.20.10, 10.96.0.10\n"},
        {KUBEADM_CONFIG: '{\n\t"clusterDNS": ["169.254.20.10", " 10.96.0.10"]\n}'},
        {DEB_ENV: 'KUBELET_EXTRA_ARGS="--cluster-dns=169.254.20.10, 10.96.0.10"'},
        {DEB_ENV: 'KUBELET_EXTRA_ARGS="--cluster-dns=[169.254.20.10,10.96.0.10]"'},
        layouts.kubespray(dns="169.254.20.10,10.96.0.10"),
        layouts.al2(dns="169.254.20.10,10.96.0.10"),
        layouts.nodeadm(dns="169.254.20.10,10.96.0.10"),
    ],
)
def test_joined_servers_are_split_without_being_asked(host, files):
    configure(lay(host, files), "kubelet")
    assert servers(host) == ["169.254.20.10", "10.96.0.10"]


@pytest.mark.parametrize(
    "files",
    [
        {KUBEADM_CONFIG: f"{CONFIG_HEAD}clusterDNS: [dns.example]\n"},
        {DEB_ENV: "KUBELET_EXTRA_ARGS=--cluster-dns=dns.example"},
    ],
)
def test_a_bad_server_stops_the_run_unless_the_setting_replaces_it(host, files):
    with pytest.raises(NodenameError, match=rf"{next(iter(files))}: .*'dns.example' is not an IP address"):
        configure(lay(host, files), "kubelet")
    host.vars["nodename_cluster_dns"] = SERVERS
    configure(host, "kubelet")
    assert servers(host) == SERVERS


@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_saved_on_windows_give_the_same_result(host, layout):
    host.vars["nodename_cluster_dns"] = SERVERS
    files = LAYOUTS[layout]()
    configure(lay(host, files))
    expected = layout_of(host.inspect()).service.flags(), facts(host)
    configure(lay(host, {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()}))
    assert (layout_of(host.inspect()).service.flags(), facts(host)) == expected


def test_kubespray_changes_only_its_own_two_files(host):
    host.vars["nodename_cluster_dns"] = "10.233.0.3,10.233.0.4"
    files = layouts.kubespray(flags="--max-pods=50")
    ignored = dict.fromkeys((DEB_ENV, KUBEADM_FLAGS), "KUBELET_EXTRA_ARGS=--hostname-override=old\n")
    env, config = layouts.KUBESPRAY_ENV, layouts.KUBESPRAY_CONFIG
    assert configure(lay(host, files, ignored)) == {env, config}
    assert host.read(env) == files[env].replace("=old", f"={NAME}").replace("=50", f"=50 --provider-id={PROVIDER_ID}")
    assert host.read(config) == files[config].replace("- 169.254.25.10", "- 10.233.0.3\n- 10.233.0.4")


@pytest.mark.parametrize(
    ("layout", "paths"), [("al2", {layouts.AL2_CONFIG}), ("nodeadm", {layouts.NODEADM_CONFIG, layouts.NODEADM_DROP_IN})]
)
def test_eks_gets_a_json_list_with_all_else_kept(host, layout, paths):
    files = LAYOUTS[layout](NAME, provider_id=PROVIDER_ID)
    assert configure(lay(host, files)) == set()
    host.vars["nodename_cluster_dns"] = ",".join(SERVERS)
    assert configure(host) == paths
    for path in paths:
        assert json.loads(host.read(path)) == {**json.loads(files[path]), "clusterDNS": SERVERS}


def test_al2_flags_do_not_hide_those_of_a_later_bootstrap(host):
    configure(lay(host, layouts.al2(), {layouts.AL2_ARGS: None}))
    assert flags(host, "hostname-override") == [NAME]
    assert flags(lay(host, layouts.al2(NAME)), "cloud-provider") == ["external"]


def test_drop_ins_in_subfolders_count_in_the_kubelets_order(host):
    folder = f"{layouts.NODEADM_CONFIG}.d"
    texts = {
        f"{folder}/{path}": f"{CONFIG_HEAD}clusterDNS: [10.0.0.{number}]\n"
        for number, path in enumerate(["50/a/z.conf", "50/a.conf", "50/b.conf.bak"])
    }
    assert servers(lay(host, layouts.nodeadm(), texts)) == ["10.0.0.1"]
    host.vars["nodename_cluster_dns"] = SERVERS
    assert configure(host) & texts.keys() == {f"{folder}/50/a/z.conf", f"{folder}/50/a.conf"}
    assert servers(host) == SERVERS


@pytest.mark.parametrize("layout", ["al2", "nodeadm"])
@pytest.mark.parametrize("setting", [{"kube_node_name": "w"}, {"nodename_strategy": "short"}])
def test_eks_refuses_a_name_that_iam_cannot_register(host, layout, setting):
    host.vars.update(setting)
    with pytest.raises(NodenameError, match=f"can register only '{NAME}'"):
        configure(lay(host, LAYOUTS[layout]()))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({layouts.UNIT: "[Service]\nExecStart=/opt/start-kubelet\n"}, "unknown kubelet layout.*/opt/start-kubelet"),
        ({DEB_ENV: '\nKUBELET_EXTRA_ARGS="--v=2\n'}, f"{DEB_ENV}: the quote that opens on line 2"),
        ({DEB_ENV: "KUBELET_EXTRA_ARGS=--hostname-override=a\xa0--v=2\n"}, f"{DEB_ENV} has a no-break space"),
        ({DEB_ENV: "#" * 600_000}, f"cannot read {DEB_ENV}: .*512 KiB"),
        ({KUBEADM_CONFIG: "a:\n\tb: 1\n"}, f"{KUBEADM_CONFIG} is not valid YAML or JSON on line 2"),
    ],
)
def test_files_that_cannot_be_understood_are_named(host, files, message):
    with pytest.raises(NodenameError, match=message):
        configure(lay(host, files))


def test_a_file_that_is_not_text_is_left_alone(host):
    lay(host, layouts.deb()).path(DEB_ENV).write_bytes("KUBELET_EXTRA_ARGS=--v=2\n".encode("utf-16"))
    with pytest.raises(NodenameError, match=f"cannot read {DEB_ENV}"):
        configure(host)


def restarts(host):
    return [request.get("unit") for request in requests(host, ["kubelet"], nodename_root="/")]


def test_one_restart_and_only_for_a_change_on_a_joined_host(host):
    assert restarts(lay(host, layouts.deb())) == [None]
    assert restarts(host.join(NAME)) == ["kubelet"]
    assert [request.get("unit") for request in requests(host, ["kubelet"])] == [None]
    configure(host)
    assert restarts(host.run_kubelet(*OURS.split())) == []


def test_a_kubelet_that_runs_with_old_flags_is_restarted(host):
    configure(lay(host, layouts.deb()).join(NAME))
    assert restarts(host.run_kubelet("--hostname-override=old")) == ["kubelet"]


def environment(value):
    return {MINE: f'[Service]\nEnvironment="KUBELET_EXTRA_ARGS={value}"\n', DEB_ENV: None}


def extra(value):
    return {DEB_ENV: f'# mine\nKUBELET_EXTRA_ARGS="{value}"\n'}


def in_command(value):
    return command(f"$KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS {value}")


@pytest.mark.parametrize("place", [extra, environment, in_command])
@pytest.mark.parametrize("value", ["$(uname -n)", "`uname -n`", "${NODE:-a -n}"])
def test_a_substitution_goes_whole_and_another_flags_stays(host, place, value):
    files = place(f"--hostname-override={value} --provider-id={value} --node-ip=$(myip -4)")
    configure(lay(host, layouts.deb(), files), "kubelet")
    assert f"{OURS} --node-ip=$(myip -4)" in host.read(next(iter(files)))
    assert (set(flags(host, "hostname-override")), set(flags(host, "provider-id"))) == ({NAME}, {PROVIDER_ID})


@pytest.mark.parametrize(("place", "line"), [(extra, 2), (environment, 2), (in_command, 3)])
def test_an_open_substitution_is_refused_with_its_line(host, place, line):
    files = place("--hostname-override=$(uname -n --max-pods=30")
    with pytest.raises(NodenameError, match=f"{next(iter(files))}: on line {line}, .* plain value"):
        configure(lay(host, layouts.deb(), files), "kubelet")


@pytest.mark.parametrize("ignored", ["export KUBELET_EXTRA_ARGS=--v=9 # off\n", "\ufeffKUBELET_EXTRA_ARGS=--v=9\n"])
@pytest.mark.parametrize(
    "files",
    [environment("--max-pods=30"), {KUBEADM_FLAGS: "KUBELET_EXTRA_ARGS=--max-pods=30\n"}, extra("--max-pods=30")],
)
def test_an_ignored_line_does_not_displace_flags_in_effect(host, files, ignored):
    own = files.get(DEB_ENV) or ""
    text = own + ignored if ignored.startswith("export") else ignored + own
    configure(lay(host, layouts.deb(), files, {DEB_ENV: text}), "kubelet")
    assert [flags(host, name) for name in ("hostname-override", "max-pods", "v")] == [[NAME], ["30"], []]
    assert ignored in host.read(DEB_ENV)


@pytest.mark.parametrize("joined", [False, True])
@pytest.mark.parametrize(
    "files",
    [
        {DEB_ENV: "KUBELET_EXTRA_ARGS=\nexport KUBELET_EXTRA_ARGS=--v=9\n"},
        {DEB_ENV: "export KUBELET_EXTRA_ARGS=--v=9\n", KUBEADM_FLAGS: "KUBELET_KUBEADM_ARGS=--v=1\n"},
    ],
)
def test_an_export_that_would_overrule_something_is_switched_on_only_before_the_join(host, files, joined):
    lay(host.join(NAME) if joined else host, layouts.deb(), files)
    configure(host, "kubelet")
    assert (flags(host, "hostname-override"), "9" in flags(host, "v")) == ([NAME], not joined)


def test_a_lone_export_is_switched_on(host):
    configure(lay(host.join(NAME), layouts.deb(), {DEB_ENV: "export KUBELET_EXTRA_ARGS=--v=9\n"}), "kubelet")
    assert host.read(DEB_ENV) == f'KUBELET_EXTRA_ARGS="--v=9 {OURS}"\n'


@pytest.mark.parametrize("specifier", ["%b", "%H", "%l", "%n", "%%%a"])
def test_flags_with_a_specifier_stay_in_their_unit(host, specifier):
    lay(host, layouts.deb(), environment(f"--node-labels=a={specifier}"), {"/etc/hostname": "w.example"})
    assert configure(host, "kubelet") == {MINE}
    assert host.read(MINE) == environment(f"--node-labels=a={specifier} {OURS}")[MINE]


def test_a_percent_sign_is_written_as_its_file_needs(host):
    configure(lay(host, layouts.deb(), environment("--eviction-hard=nodefs.available<5%%")), "kubelet")
    assert host.read(DEB_ENV) == f'KUBELET_EXTRA_ARGS="--eviction-hard=nodefs.available<5% {OURS}"\n'
    files = FlagFiles("kubelet", lay(host, environment("--a=1"), {DEB_ENV: ""}).inspect().files)
    files.put("b", "5%n", "KUBELET_EXTRA_ARGS", MINE)
    files.correct("a", "6%n")
    assert (files.service.option("a"), files.service.option("b")) == ("6%n", "5%n")


@pytest.mark.parametrize("place", [environment, in_command])
def test_a_comment_in_a_continued_line_stays_where_it_is(host, place):
    value = "--v=2 \\\n# it's --hostname-override=a note\n  --hostname-override={} \\\n; more\n  --max-pods=30"
    configure(lay(host, layouts.deb(), place(value.format("stale"))), "kubelet")
    assert host.read(MINE) == place(value.format(NAME))[MINE]
    assert flags(host, "max-pods") == ["30"]


def test_a_comment_that_older_systemd_continues_is_reported(host):
    lay(host, layouts.deb(), {DEB_ENV: "\n# --v=4 \\\nKUBELET_EXTRA_ARGS=--v=2\n"})
    message = f"{DEB_ENV}: the comment on line 2 ends in a backslash.* Remove the backslash"
    assert re.match(message, facts(host)["not_checked"]["kubelet"])
    with pytest.raises(NodenameError, match=message):
        configure(host, "kubelet")


def test_a_continued_comment_that_takes_no_flags_is_left_alone(host):
    text = "# a \\\nUNUSED=1\n# b \\\n"
    configure(lay(host, layouts.deb(), {DEB_ENV: text}), "kubelet")
    assert host.read(DEB_ENV) == f'{text}\nKUBELET_EXTRA_ARGS="{OURS}"\n'


@pytest.mark.parametrize(("layout", "path"), [("deb", KUBEADM_CONFIG), ("nodeadm", layouts.NODEADM_DROP_IN)])
def test_the_kubelets_document_counts_wherever_it_stands(host, layout, path):
    text = f"kind: Note\nclusterDNS: [a]\n---\n{CONFIG_HEAD}clusterDNS:\n- 10.0.0.2{{}}10.0.0.3\n"
    assert servers(lay(host, getattr(layouts, layout)(), {path: text.format(",")})) == ["10.0.0.2,10.0.0.3"]
    configure(host, "kubelet")
    assert host.read(path) == text.format("\n- ")


def test_a_name_of_a_tokens_shape_is_written_and_read(host):
    host.vars["kube_node_name"] = name = "master.cluster01example"
    configure(lay(host, layouts.deb()))
    assert {claim["name"] for claim in facts(host)["names"]} == {name}


def test_a_latin_1_file_gets_its_line_and_a_remedy(host):
    lay(host, layouts.deb()).path(DEB_ENV).write_bytes("A=1\n# café\n".encode("latin-1"))
    with pytest.raises(NodenameError, match=rf"cannot read {DEB_ENV}: .* line 2 .* Save it as UTF-8\.(?! Fix)"):
        configure(host)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_external_provider_stays_until_it_is_taken_off(host, layout):
    lay(host, LAYOUTS[layout]())
    for setting, expected in (("external", ["external"]), ("", ["external"]), ("None", [])):
        host.vars["nodename_cloud_provider"] = setting
        configure(host, "kubelet")
        assert flags(host, "cloud-provider") == expected
