"""The rules that docs/architecture.md states about the code."""

import ast
import re

import pytest
import yaml

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._engine.step import Effect, Place, dispatch, step
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.registry import INSTALLERS
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.registry import STEPS
from tests.support.ansible import ROOT
from tests.support.steps import context_for

ORDER = [
    *(f"module_utils/_{name}" for name in ("core", "systemd", "aws", "host", "kube", "kubeadm")),
    *(f"plugin_utils/_{name}" for name in ("model", "edit", "installers", "naming", "components", "audit")),
    *("plugin_utils/_operations", "plugin_utils/_workflows", "plugin_utils/_ansible"),
]
PLUGINS = ROOT / "plugins"
SOURCES = sorted(PLUGINS.glob("*_utils/**/*.py"))


def package(path):
    return "/".join(path.relative_to(PLUGINS).parts[:2])


def imports(path):
    """Each import, as the path of what is ours or the top name of what is not."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            yield path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            yield (getattr(node, "module", None) or node.names[0].name).partition(".")[0]


def test_imports_point_to_earlier_packages_only():
    assert {package(path) for path in SOURCES} == set(ORDER)
    wrong = [
        (path.name, package(target))
        for path in SOURCES
        for target in imports(path)
        if not isinstance(target, str) and ORDER.index(package(target)) > ORDER.index(package(path))
    ]
    assert wrong == []


def test_the_page_lists_the_packages_in_that_order():
    listed = re.findall(r"^  (_\w+)/ ", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    assert listed == [name.partition("/")[2] for name in ORDER]


def test_one_package_imports_ansible_and_none_re_exports():
    assert {package(path) for path in SOURCES if {"ansible", "jinja2"} & set(imports(path))} == {ORDER[-1]}
    assert [path for path in SOURCES if path.name == "__init__.py" and list(imports(path))] == []


def test_no_code_compares_with_the_name_of_an_installer_or_a_workflow():
    """kubeadm is also a program and a component, and a Node's annotation holds a workflow's name."""
    names = {installer.name for installer in INSTALLERS} - {"kubeadm", "other"}
    for path in [path for path in SOURCES if path.parent.name != "_installers"]:
        nodes = list(ast.walk(ast.parse(path.read_text())))
        assert not names & {node.value for node in nodes if isinstance(node, ast.Constant)}, path
        compared = [ast.unparse(node) for node in nodes if isinstance(node, ast.Compare)]
        assert [text for text in compared if re.search(r"(installer|workflow)\.name|context\.work\b", text)] == [], path


def step_tasks(tasks, inherited=None):
    for task in tasks:
        keywords = {**(inherited or {}), **task}
        if "nodename.kube.step" in task:
            yield keywords
        for part in ("block", "rescue", "always"):
            yield from step_tasks(task.get(part, []), keywords)


def names_of(task):
    do = task["nodename.kube.step"]["do"]
    return [do.replace("{{ __drain_operation }}", operation) for operation in ("drain", "uncordon")]


TASKS = {path: list(step_tasks(yaml.safe_load(path.read_text()))) for path in ROOT.glob("roles/*/tasks/*.yml")}


def test_every_task_calls_its_step_as_declared():
    tasks = [task for found in TASKS.values() for task in found]
    assert {name for task in tasks for name in names_of(task)} == STEPS.keys()
    for task in tasks:
        declared = STEPS[names_of(task)[0]]
        declared.require_arguments({key: value for key, value in task["nodename.kube.step"].items() if key != "do"})
        assert ("delegate_to" in task) == (declared.place is Place.DELEGATE), declared.name
        assert ("become" in task) == (declared.place is not Place.CONTROLLER), declared.name
        assert task.get("run_once", False) >= declared.for_batch, declared.name


@pytest.mark.parametrize("effect", Effect)
def test_check_mode_runs_only_the_steps_that_read_or_preview(effect):
    declared = step("a", Place.HOST, effect)(lambda context: {"ran": True})
    result = dispatch(declared, context_for("names", {}, check=True), {})
    assert result == {Effect.CHANGES: {"changed": True}, Effect.ACCOMPANIES: {"changed": False}}.get(
        effect, {"ran": True}
    )


@pytest.mark.parametrize(
    ("place", "function", "arguments", "words"),
    [
        (Place.DELEGATE, lambda context: {}, {}, "has no delegate_to"),
        (Place.CONTROLLER, lambda context: context.module("host_files"), {}, "may not call host_files"),
        (Place.HOST, lambda context: context.api_by("cp1", "read", {}), {}, "to run on cp1, but the task runs on w1"),
        (Place.HOST, lambda context: {}, {"extra": 1}, "called wrongly"),
    ],
)
def test_a_step_out_of_its_place_is_refused(place, function, arguments, words):
    with pytest.raises(NodenameError, match=words):
        dispatch(
            step("a", place, Effect.READS)(function), context_for("names", {"inventory_hostname": "w1"}), arguments
        )
