import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._components import programs_plan

SUSE = ['ID="opensuse-leap"\nID_LIKE="suse opensuse"\n', 'ID="sles"\nID_LIKE="suse"\n', "ID=sl-micro\nID_LIKE=suse\n"]


def inspect(sandbox, os_release="ID=debian\n", installed=None, **variables):
    host = sandbox.add(f"h{len(sandbox.hosts)}", **variables).write("/etc/os-release", os_release).inspect()
    if installed:
        tools = programs_plan.TOOLS
        host.snapshot["tools"] = {tool: {"path": f"/usr/bin/{tool}", "version": installed} for tool in tools}
    return host


@pytest.mark.parametrize("source", [{}, {"nodename_kube_source": "package"}])
@pytest.mark.parametrize("os_release", ["ID=debian\n", "ID=fedora\n"])
def test_packages_start_at_1_24(sandbox, source, os_release):
    host = inspect(sandbox, os_release, **source)
    assert programs_plan.source(host, "v1.24.0") == "package"
    with pytest.raises(NodenameError, match=r"v1\.23\.17.*nodename_kube_source=binary"):
        programs_plan.source(host, "v1.23.17")


@pytest.mark.parametrize("source", [{}, {"nodename_kube_source": "package"}])
@pytest.mark.parametrize("os_release", [*SUSE, 'ID="sles"\n'])
def test_suse_gets_no_packages(sandbox, source, os_release):
    with pytest.raises(NodenameError, match=r"SUSE.*zypper.*nodename_kube_source=binary"):
        programs_plan.source(inspect(sandbox, os_release, **source), "v1.34.3")


def test_only_the_id_makes_a_system_suse(sandbox):
    assert programs_plan.source(inspect(sandbox, 'ID=rhel\nVENDOR_NAME="suse"\n'), "v1.34.3") == "package"


@pytest.mark.parametrize("os_release", SUSE)
def test_the_other_sources_serve_suse_and_old_versions(sandbox, os_release):
    assert programs_plan.source(inspect(sandbox, os_release, nodename_kube_source="binary"), "v1.22.4") == "binary"
    host = inspect(sandbox, os_release, installed="v1.22.4")
    assert programs_plan.source(host, "v1.22.4") == "preinstalled"
    (unit,) = programs_plan.units(host).values()
    assert "EnvironmentFile=-/etc/sysconfig/kubelet\n" in unit
