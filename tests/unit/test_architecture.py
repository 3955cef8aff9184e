"""The rules that docs/architecture.md states about the code."""

import ast
import inspect
import re

import pytest
import tomllib
import yaml

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._core.remote import REMOTE
from ansible_collections.nodename.kube.plugins.module_utils._host import writer
from ansible_collections.nodename.kube.plugins.module_utils._kube import cluster_read
from ansible_collections.nodename.kube.plugins.plugin_utils._engine.step import Effect, Place, dispatch, step
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.registry import INSTALLERS
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.registry import step_named
from tests.support.ansible import ROOT
from tests.support.steps import context_for, every_step

PLUGINS = ROOT / "plugins"
SOURCES = sorted(PLUGINS.glob("*_utils/**/*.py"))


def test_the_page_lists_the_packages_as_the_layers_have_them():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    layers = [layer.rpartition(".")[2] for layer in contracts[0]["layers"]]
    listed = re.findall(r"^  (_\w+)/ ", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    assert listed == layers[::-1]
    assert set(layers) == {path.name for path in PLUGINS.glob("*_utils/_[a-z]*")}


def test_only_the_engine_reads_the_tasks_variables():
    readers = {path.parent.name for path in SOURCES if "task_vars" in path.read_text()}
    assert readers == {"_engine", "_ansible"}


def test_each_variable_is_declared_once_and_some_task_sets_it():
    declared = [name for path in SOURCES for name in re.findall(r'Variable\("(\w+)"', path.read_text())]
    tasks = "".join(path.read_text() for path in ROOT.glob("roles/*/tasks/*.yml"))
    assert len(declared) == len(set(declared))
    assert [name for name in declared if not re.search(rf"register: {name}\b|^ +{name}:", tasks, re.MULTILINE)] == []


def test_no_two_remote_functions_share_a_name():
    every_step()
    marked = sum(len(re.findall(r"^ *@(?:remote\(|on_cluster)", path.read_text(), re.MULTILINE)) for path in SOURCES)
    assert len(REMOTE) == marked


def test_a_remote_function_is_given_the_first_argument_that_cannot_travel():
    every_step()
    for name, found in REMOTE.items():
        first = next(iter(inspect.signature(found.function).parameters.values()), None)
        supplied = first and (first.name == "self" or first.annotation in ("Api", "Disk", "Kubectl", "Opener"))
        assert bool(found.given) == bool(supplied), name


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
    if "__resolve_workflow" in do:
        return [
            name for name in every_step() if name.endswith(do.partition("}}")[2]) and name.partition(".")[0] in ROLLING
        ]
    return [do.replace("{{ __drain_operation }}", operation) for operation in ("drain", "uncordon")]


ROLLING = ["rolling", *(path.parts[-3] for path in ROOT.glob("roles/*/tasks/turn.yml"))]
TASKS = {path: list(step_tasks(yaml.safe_load(path.read_text()))) for path in ROOT.glob("roles/*/tasks/*.yml")}


def test_every_task_calls_its_step_as_declared():
    tasks = [task for found in TASKS.values() for task in found]
    called = {step_named(name).function for task in tasks for name in names_of(task)}
    assert called == {each.function for name, each in every_step().items() if name != "a"}
    for task in tasks:
        declared = step_named(names_of(task)[0])
        declared.require_arguments({key: value for key, value in task["nodename.kube.step"].items() if key != "do"})
        assert ("delegate_to" in task) == (declared.place is Place.DELEGATE), declared.name
        assert ("become" in task) == (declared.place is not Place.CONTROLLER), declared.name
        assert task.get("run_once", False) >= declared.for_batch, declared.name


@pytest.mark.parametrize("effect", Effect)
def test_check_mode_runs_only_the_steps_that_read_or_preview(effect):
    declared = step("a", Place.HOST, effect)(lambda context: {"ran": True})
    result = dispatch(declared, context_for("names", {}, check=True), {})
    assert result == {Effect.CHANGES: {"changed": True}, Effect.SAFEGUARDS: {"changed": False}}.get(
        effect, {"ran": True}
    )


@pytest.mark.parametrize(
    ("place", "function", "arguments", "words"),
    [
        (Place.DELEGATE, lambda context: {}, {}, "has no delegate_to"),
        (Place.CONTROLLER, lambda context: context.machine.run(writer.remove_files, []), {}, "may not call host_files"),
        (
            Place.HOST,
            lambda context: context.api_by("cp1")(cluster_read.read, []),
            {},
            "to run on cp1, but the task runs on w1",
        ),
        (Place.HOST, lambda context: {}, {"extra": 1}, "called wrongly"),
    ],
)
def test_a_step_out_of_its_place_is_refused(place, function, arguments, words):
    with pytest.raises(NodenameError, match=words):
        dispatch(
            step("a", place, Effect.READS)(function), context_for("names", {"inventory_hostname": "w1"}), arguments
        )


@pytest.mark.parametrize("workflow", ["audit_cluster", "drain", "events", "prune", "remove"])
def test_no_workflow_for_nodes_gets_past_a_bad_setting(workflow):
    context = context_for(workflow, {"nodename_api_timeout": "soon"})
    with pytest.raises(NodenameError, match="nodename_api_timeout"):
        dispatch(step("a", Place.CONTROLLER, Effect.READS)(lambda context: {}), context, {})
