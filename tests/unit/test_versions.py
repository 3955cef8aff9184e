"""galaxy.yml, the changelog and every version_added name the same releases."""

import re

import yaml

from tests.support.ansible import ROOT

VERSION = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
RELEASES = yaml.safe_load((ROOT / "changelogs/changelog.yaml").read_text())["releases"]
# Actions are documented by their modules.
UNDOCUMENTED = {"action", "doc_fragments", "module_utils", "plugin_utils"}


def announced():
    """The release under which the changelog lists each plugin as new."""
    return {
        f"{kind}/{plugin['name']}": version
        for version, release in RELEASES.items()
        for kind, plugins in {"modules": release.get("modules", []), **release.get("plugins", {})}.items()
        for plugin in plugins
    }


def test_the_collections_version_is_the_changelogs_newest():
    assert max(RELEASES, key=lambda version: [int(part) for part in version.split(".")]) == VERSION


def test_each_plugin_was_added_in_the_release_that_announces_it():
    paths = [path for path in ROOT.glob("plugins/*/[!_]*.py") if path.parent.name not in UNDOCUMENTED]
    added = {
        f"{path.parent.name}/{path.stem}": re.findall(r"^version_added: (.*)", path.read_text(), re.MULTILINE)
        for path in paths
    }
    known = announced()
    # `make changelog` announces the rest, and only if they are of this version.
    assert added == {name: [known.get(name, VERSION)] for name in added}


def test_options_and_results_were_added_in_a_release():
    texts = [path.read_text() for path in (*ROOT.glob("plugins/*/*.py"), *ROOT.glob("roles/*/meta/*.yml"))]
    assert {found for text in texts for found in re.findall(r"version_added: \"?([\w.]+)", text)} <= RELEASES.keys()


def test_only_a_major_release_breaks_from_2_0_0_on():
    breaking = {version for version, release in RELEASES.items() if "breaking_changes" in release["changes"]}
    assert [version for version in breaking - {"1.1.0"} if not version.endswith(".0.0")] == []
