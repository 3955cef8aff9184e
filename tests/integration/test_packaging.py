"""The collection as users get it: built, installed outside the checkout, and judged by Ansible's own tools."""

import json
import shutil
import tarfile

import pytest

from tests.support.ansible import ROOT, run
from tests.support.kubernetes import require

SHIPPED = {"CHANGELOG.md", "LICENSE", "README.md", "changelogs", "docs", "meta", "playbooks", "plugins", "roles"}


@pytest.fixture(scope="module")
def tracked():
    require((ROOT / ".git").exists() and shutil.which("git"), "this is no git checkout")
    names = run("git", "ls-files", "-z", cwd=ROOT).ok().output.split("\0")
    return [name for name in names if (ROOT / name).is_file()]


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run("ansible-galaxy", "collection", "build", "--output-path", folder, ROOT).ok()
    return next(folder.glob("nodename-kube-*.tar.gz"))


@pytest.fixture(scope="module")
def installed(tarball, tmp_path_factory):
    return install(tarball, tmp_path_factory.mktemp("installed"))


def only(collections):
    """The environment in which Ansible finds no other copy."""
    return {"ANSIBLE_CONFIG": None, "ANSIBLE_COLLECTIONS_PATH": collections, "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "0"}


def install(source, collections):
    run("ansible-galaxy", "collection", "install", "--offline", source, env=only(collections)).ok()
    return collections


def assert_configures(sandbox, collections):
    host = sandbox.add("worker")
    sandbox.play("configure", "-vv", env=only(collections)).ok().says(f"{collections}/ansible_collections/nodename")
    assert f"--hostname-override={host.ec2_name}" in host.read("/etc/default/kubelet")


def test_the_tarball_holds_what_users_need_and_no_more(tarball, tracked):
    with tarfile.open(tarball) as archive:
        names = set(archive.getnames())
    assert {name.partition("/")[0] for name in names} == {*SHIPPED, "FILES.json", "MANIFEST.json"}
    wanted = {name for name in tracked if name.partition("/")[0] in SHIPPED}
    assert names >= {name for name in wanted if not name.startswith("changelogs/fragments/")}
    assert [name for name in names if "__pycache__" in name or "/." in name] == []


def test_installed_from_the_tarball(sandbox, installed):
    assert_configures(sandbox, installed)


def test_installed_from_git(sandbox, tracked, tmp_path):
    repository = tmp_path / "any-name"
    for name in tracked:
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, repository / name)
    settings = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for command in (["init"], ["add", "."], ["commit", "--no-verify", "--message=Copy"]):
        run("git", *settings, *command, cwd=repository).ok()
    assert_configures(sandbox, install(f"git+file://{repository}", tmp_path / "collections"))


def test_galaxy_importer(tarball, tmp_path):
    # `make lint` runs ansible-lint, with a stricter profile.
    env = {**only(tmp_path), "GALAXY_IMPORTER_RUN_ANSIBLE_LINT": "false", "GALAXY_IMPORTER_ANSIBLE_LOCAL_TMP": tmp_path}
    output = run("python", "-m", "galaxy_importer.main", tarball, env=env, cwd=tmp_path).ok().output
    assert [line for line in output.splitlines() if line.startswith(("WARNING", "ERROR"))] == []
    contents = json.loads((tmp_path / "importer_result.json").read_text())["contents"]
    roles = {each["name"] for each in contents if each["content_type"] == "role" and each["description"]}
    assert roles == {path.name for path in (ROOT / "roles").iterdir()}


def test_antsibull_docs(installed):
    collection = installed / "ansible_collections/nodename/kube"
    options = ("--plugin-docs", "--validate-collection-refs=dependent", "--skip-rstcheck")
    run("antsibull-docs", "lint-collection-docs", *options, collection, env=only(installed)).ok()


def test_the_changelog_is_generated_and_its_fragments_are_valid(tmp_path):
    shutil.copytree(ROOT / "changelogs", tmp_path / "changelogs", ignore=shutil.ignore_patterns(".plugin-cache.yaml"))
    shutil.copy(ROOT / "galaxy.yml", tmp_path)
    for command in (["lint"], ["lint-changelog-yaml", "--strict", "changelogs/changelog.yaml"], ["generate"]):
        run("antsibull-changelog", *command, cwd=tmp_path).ok()
    assert (tmp_path / "CHANGELOG.md").read_text() == (ROOT / "CHANGELOG.md").read_text(), "run make changelog"


def test_ansible_builder_finds_the_python_requirements(installed, tmp_path):
    run("ansible-builder", "introspect", installed, "--write-pip", tmp_path / "pip.txt").ok()
    found = [line.split()[0] for line in (tmp_path / "pip.txt").read_text().splitlines()]
    assert found == (ROOT / "meta/ee-requirements.txt").read_text().split()
