"""The playbook names and the role resolve, on sandbox hosts."""

import yaml

from tests.support.fleet import count_executions, playbook, refused_connection, through

NAMES = "nodename.kube.names"
# ansible-core 2.16 calls its own validation task deprecated.
RESOLVE = {"ansible.builtin.import_role": {"name": "nodename.kube.resolve", "rolespec_validate": False}}


def test_one_look_at_each_node_gives_the_table_and_the_report(sandbox):
    control = sandbox.add("control", "kube-master")
    sandbox.add("joined", "kube-node").join("old-name")
    sandbox.add("pinned", kube_override_hostname="Pinned.Example.")
    sandbox.add("lab", nodename_strategy="local_hostname", nodename_domain="lab.example.net")
    sandbox.add("metal", nodename_ec2=False)
    sandbox.add("etcd-only", "etcd")
    sandbox.add("jump", "bastion")
    executions, before = count_executions(sandbox), sandbox.files()
    run, report = sandbox.report("names")
    rows = [
        ["control", control.ec2_name, "private_dns"],
        ["joined", "old-name", "registered"],
        ["pinned", "pinned.example", "pinned"],
        ["lab", "ip-10-0-0-4.lab.example.net", "local_hostname"],
        ["metal", "metal", "inventory"],
    ]
    hosts = {host: {"node_name": name, "source": source, "findings": []} for host, name, source in rows}
    assert run.ok().changed == 0
    assert report == {"schema": 1, "hosts": hosts, "findings": []}
    lines = [line.split() for line in run.output.splitlines()]
    assert all(row in lines for row in [["HOST", "NODE", "NAME", "SOURCE"], *rows]), run.output
    assert "\\n" not in run.output
    warnings = run.output.partition("PLAY [")[2].split("[WARNING]: ")[1:]
    assert [text.split()[:4] for text in warnings] == [["control:", "use", "kubespray", "2.30"]], run.output
    assert sandbox.files() == before
    assert executions() == 5
    assert sorted(each.key for each in sandbox.metadata.requests) == sorted(["control", "joined", "pinned", "lab"] * 3)


def test_every_problem_is_reported_and_nothing_follows(sandbox):
    sandbox.add("fine")
    sandbox.add("two-pins", kube_node_name="a", kube_override_hostname="b")
    sandbox.add("moved", kube_node_name="new").join("old")
    sandbox.add("twin-1", kube_node_name="twin")
    sandbox.add("twin-2", kube_node_name="Twin")
    sandbox.add("dns", nodename_cluster_dns="10.96.0.300")
    sandbox.add("undefined", kube_node_name="{{ nothing }}")
    sandbox.add("silent", nodename_imds_endpoint=sandbox.metadata.endpoint("nobody"))
    following = {"hosts": "localhost", "tasks": [{"ansible.builtin.debug": {"msg": "went on"}}]}
    run = sandbox.play(playbook(sandbox, NAMES, following)).fails(
        "two-pins: its pins differ",
        "moved: it is pinned to 'new', but registered as 'old'",
        "duplicate name 'twin', shared by twin-1, twin-2",
        "dns: nodename_cluster_dns is '10.96.0.300'",
        "undefined: kube_node_name cannot be evaluated",
        "nodename_ec2: false",
    )
    assert "went on" not in run.output


def test_an_inventory_without_nodes_is_refused(sandbox):
    sandbox.add("web", "web")
    sandbox.play("names", nodename_root=str(sandbox.folder)).fails("No host is in kube_control_plane or kube_node")


def test_resolving_again_takes_no_result_for_a_pin(sandbox):
    plain, _ = sandbox.add("plain"), sandbox.add("pinned", kube_node_name="Pin")
    again = {**RESOLVE, "vars": {"nodename_strategy": "short"}}
    say = {
        "ansible.builtin.debug": {"msg": "{{ inventory_hostname }}={{ kube_node_name }}={{ kube_override_hostname }}."}
    }
    run = sandbox.play(playbook(sandbox, NAMES, {"tasks": [again, again, say]})).ok()
    run.says(plain.ec2_name, f"plain={plain.short}={plain.short}.", "pinned=pin=pin.")


def test_a_serial_play_catches_a_duplicate_across_batches(sandbox):
    first, _, last = (sandbox.add(name) for name in ("first", "middle", "last"))
    last.instance.private_ipv4 = first.instance.private_ipv4
    sandbox.play(playbook(sandbox, {"tasks": [RESOLVE], "serial": 1})).fails(
        f"duplicate name '{first.ec2_name}', shared by first, last"
    )


def test_the_free_strategy_works_for_the_playbooks_and_is_refused_in_a_role(sandbox):
    first, _ = sandbox.add("first"), sandbox.add("second")
    free = {"ANSIBLE_STRATEGY": "free"}
    sandbox.play("names", env=free).ok().says(first.ec2_name)
    sandbox.play(playbook(sandbox, {"tasks": [RESOLVE]}), env=free).fails("Set `strategy: linear` on this play")


def test_joined_and_dead_hosts_are_checked_against_the_live_nodes(sandbox, api):
    sandbox.add("joined").join("old-name")
    dead = sandbox.add("dead", ip="10.0.0.2", **refused_connection())
    sandbox.vars.update(through(api))
    api.create_node(dead.ec2_name, dead.provider_id, ["10.0.0.2"])
    sandbox.play("names").fails("joined: it is registered as 'old-name', but the cluster has no such Node")

    api.create_node("old-name")
    before = api.node_requests()
    run, report = sandbox.report("names")
    run.ok().says("dead: unreachable, so its name")
    assert {host: row["node_name"] for host, row in report["hosts"].items()} == {
        "joined": "old-name",
        "dead": dead.ec2_name,
    }
    assert api.node_requests() - before == 1


def test_hostile_metadata_is_never_run(sandbox):
    mark = sandbox.folder / "ran"
    hostile = f"""corp.example "'$(touch${{IFS}}{mark})\n{{{{lookup('pipe','touch\\x20{mark}')}}}} --v=9"""
    host = sandbox.add("a").write("/etc/hostname", hostile).write("/etc/resolv.conf", f"search {hostile}")
    host.instance.local_hostname = f"{host.short}.{hostile}"
    say = {"ansible.builtin.debug": {"msg": "flags: {{ nodename_kubelet_flags | join(' ') }}."}}
    dump = {"ansible.builtin.debug": {"msg": "{{ hostvars[inventory_hostname] | string | length }}"}}
    run = sandbox.play(playbook(sandbox, NAMES, {"tasks": [say, dump]}, "nodename.kube.audit"))
    run.says(host.ec2_name, f"flags: --provider-id={host.provider_id}.", "hosts healthy")
    assert not mark.exists()


def test_host_vars_are_written_beside_the_users(sandbox):
    fresh, shared = sandbox.add("fresh"), sandbox.add("shared")
    sandbox.add("pinned", kube_override_hostname="mine")
    folder, own = sandbox.folder / "host_vars", "# my note\nsecret_token: hunter2\n"
    folder.mkdir()
    (folder / "shared.yml").write_text(own)
    (folder / "shared.yml").chmod(0o600)
    sandbox.vars["nodename_write_host_vars"] = True

    def written():
        return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.yml")}

    preview = sandbox.play("names", "--check", "--diff").ok().says(f"+kube_override_hostname: {fresh.ec2_name}")
    assert (preview.changed, written()) == (1, {"shared.yml": own})
    assert "hunter2" not in preview.output

    assert sandbox.play("names").ok().changed == 1
    files = written()
    assert files["shared.yml"].startswith(own)
    assert (folder / "shared.yml").stat().st_mode & 0o777 == 0o600
    assert yaml.safe_load(files["shared.yml"])["kube_override_hostname"] == shared.ec2_name
    assert yaml.safe_load(files["fresh/nodename.yml"])["nodename_kubelet_flags"] == [
        f"--provider-id={fresh.provider_id}"
    ]
    assert "kube_override_hostname" not in yaml.safe_load(files["pinned/nodename.yml"])
    assert (sandbox.play("names").ok().changed, written()) == (0, files)

    sandbox.play("names", nodename_strategy="short").ok()
    assert yaml.safe_load(written()["fresh/nodename.yml"])["kube_override_hostname"] == fresh.short
