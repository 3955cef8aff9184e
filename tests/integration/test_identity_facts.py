import json

from tests.support import layouts
from tests.support.layouts import LAYOUTS, lay

TRAP = "{{ 6 * 7 }}"
# For each layout: its name in the facts, and the files that hold the kubelet's name and its DNS servers.
SOURCES = {
    "deb": ("kubeadm", layouts.DEB_ENV, layouts.DEB_ENV),
    "rpm": ("kubeadm", layouts.RPM_ENV, layouts.RPM_ENV),
    "kubespray": ("kubespray", layouts.KUBESPRAY_ENV, layouts.KUBESPRAY_CONFIG),
    "al2": ("eks", layouts.AL2_ARGS, layouts.AL2_CONFIG),
    "nodeadm": ("eks", layouts.NODEADM_ENV, layouts.NODEADM_DROP_IN),
}


def gather(sandbox, **options):
    """The run, and the facts of each host on which the module succeeded."""
    destination = f"{sandbox.folder}/{{{{ inventory_hostname }}}}.facts"
    save = {"content": "{{ ansible_facts.node_identity | to_json }}", "dest": destination}
    tasks = [{"nodename.kube.node_identity_facts": options}, {"ansible.builtin.copy": save, "check_mode": False}]
    play = sandbox.folder / "facts.yml"
    play.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
    run = sandbox.play(play, "--check")
    return run, {path.stem: json.loads(path.read_text()) for path in sandbox.folder.glob("*.facts")}


def test_the_facts_show_what_configure_wrote_on_each_layout(sandbox):
    for layout, files in LAYOUTS.items():
        lay(sandbox.add(layout), files())
    sandbox.play("configure", nodename_cluster_dns="169.254.20.10,fd00::a", nodename_serial="100%").ok()
    sandbox.metadata.requests.clear()
    run, found = gather(sandbox)
    run.ok()
    assert sandbox.metadata.requests == []
    for name, (layout, name_file, dns_file) in SOURCES.items():
        host, facts = sandbox.hosts[name], found[name]
        assert (facts["layout"], facts["provider_id"], facts["not_checked"]) == (layout, host.provider_id, {})
        assert facts["names"][0] == {
            "component": "kubelet",
            "name": host.ec2_name,
            "source": name_file,
            "explicit": True,
        }
        assert {claim["name"] for claim in facts["names"]} == {host.ec2_name}
        servers = ["169.254.20.10", "fd00::a"]
        assert facts["cluster_dns"] == [{"component": "kubelet", "servers": servers, "source": dns_file}]


def test_the_facts_show_disagreement_as_it_is(sandbox):
    host = lay(sandbox.add("w", nodename_root="/nonexistent"), layouts.deb()).join("joined")
    host.run_kubelet("--hostname-override", "running").write("/etc/hostname", f"{TRAP}\n")
    host.write(layouts.KUBEADM_CONFIG, "clusterDNS:\n- 10.0.0.1,10.0.0.2\n")
    host.write("/var/lib/kube-proxy/config.conf", "mode: [\n")
    sandbox.add("custom").write(layouts.UNIT, "[Service]\nExecStart=/opt/start-kubelet\n")
    run, found = gather(sandbox, root=f"{sandbox.folder}/hosts/{{{{ inventory_hostname }}}}")
    run.fails("custom: unknown kubelet layout", "/opt/start-kubelet")
    facts = found["w"]
    assert [(claim["component"], claim["name"], claim["explicit"]) for claim in facts["names"]] == [
        ("certificate", "joined", True),
        ("kubelet_running", "running", True),
        ("kubelet", TRAP, False),
    ]
    assert (facts["registered_name"], facts["cluster_dns"][0]["servers"]) == ("joined", ["10.0.0.1,10.0.0.2"])
    assert list(facts["not_checked"]) == ["kube_proxy"]
