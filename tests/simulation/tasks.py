"""Walk through the collection's real playbooks and roles, one task at a time, for one host at a time."""

import functools
import json
from collections import ChainMap

import jinja2
import jinja2.meta
import yaml

from tests.support.ansible import ROOT

OMIT = object()


class Failed(Exception):
    """A task has failed. An `unreachable` host runs neither rescue nor always."""

    def __init__(self, message, unreachable=False):
        super().__init__(message)
        self.unreachable = unreachable


class Written(dict):
    """A mapping among a task's `vars`, whose values are templates."""


def _flatten(items):
    return [each for item in items for each in (_flatten(item) if isinstance(item, list) else [item])]


_JINJA = jinja2.Environment(undefined=jinja2.ChainableUndefined)
_JINJA.globals["omit"] = OMIT
_JINJA.filters.update(
    flatten=_flatten,
    from_json=json.loads,
    difference=lambda items, others: [each for each in items if each not in others],
    combine=lambda *parts: dict(ChainMap(*reversed(parts))),
)


@functools.cache
def load(path):
    return yaml.safe_load((ROOT / path).read_text())


@functools.cache
def _compiled(text):
    names = jinja2.meta.find_undeclared_variables(_JINJA.parse(f"{{{{ {text} }}}}"))
    return names, _JINJA.compile_expression(text, undefined_to_none=False)


def evaluate(text, variables):
    if not isinstance(text, str):
        return text
    names, expression = _compiled(text)
    return expression(**{name: render(variables[name], variables) for name in names if name in variables})


def render(value, variables):
    """Only text and what is `Written` are templates here, since the results that steps register are data."""
    if isinstance(value, Written):
        return _rendered(value, variables)
    if not isinstance(value, str) or "{{" not in value:
        return value
    if value.strip().startswith("{{") and value.count("{{") == 1 and value.strip().endswith("}}"):
        return evaluate(value.strip()[2:-2], variables)
    head, _, rest = value.partition("{{")
    text, _, tail = rest.partition("}}")
    return f"{head}{evaluate(text, variables)}{render(tail, variables)}"


def _rendered(arguments, variables):
    if isinstance(arguments, dict):
        return {key: _rendered(value, variables) for key, value in arguments.items()}
    return (
        [_rendered(each, variables) for each in arguments]
        if isinstance(arguments, list)
        else render(arguments, variables)
    )


def _listed(value):
    return value if isinstance(value, list) else [value]


class Walk:
    """`step` runs a step for the host. `run` has the variables, and is told of each step that has ended."""

    def __init__(self, run, host):
        self.run, self.host = run, host

    def tasks(self, tasks, folder, given=None, conditions=(), tags=()):
        """Yields before each step."""
        for task in tasks:
            written = {
                name: Written(each) if isinstance(each, dict) else each for name, each in task.get("vars", {}).items()
            }
            own = {**(given or {}), **written}
            inherited = (own, [*conditions, *_listed(task.get("when", []))], [*tags, *task.get("tags", [])])
            action = next((key for key in task if "." in key), "block")
            if action == "block":
                yield from self._block(task, folder, *inherited)
            elif ".import_" in action:
                yield from self.tasks(*self._named(task[action], folder), *inherited)
            elif "never" not in inherited[2] or "always" in inherited[2]:
                yield from self._task(task, action.rpartition(".")[2], task[action], folder, *inherited)

    def _named(self, reference, folder, variables=None):
        if not isinstance(reference, dict):
            reference = render(reference, variables)
        else:
            folder = f"roles/{render(reference['name'], variables).rpartition('.')[2]}/tasks"
            reference = f"{reference.get('tasks_from', 'main')}.yml"
        return load(f"{folder}/{reference}"), folder

    def _block(self, task, folder, *inherited):
        failure = None
        for part in ("block", "rescue", "always"):
            if failure and failure.unreachable:
                break
            if part == "rescue" and not (failure and "rescue" in task):
                continue
            if part == "rescue":
                self.run.facts(self.host)["ansible_failed_result"], failure = {"msg": str(failure)}, None
            try:
                yield from self.tasks(task.get(part, []), folder, *inherited)
            except Failed as error:
                failure = error
        if failure:
            raise failure

    def _task(self, task, action, arguments, folder, given, conditions, tags):
        facts, register = self.run.facts(self.host), task.get("register", "_")
        if not all(evaluate(each, self.run.variables(self.host, given)) for each in conditions):
            facts[register] = {"skipped": True}
            return
        name, results = task.get("loop_control", {}).get("loop_var", "item"), []
        for item in list(render(task["loop"], self.run.variables(self.host, given))) if "loop" in task else [OMIT]:
            own = given if item is OMIT else {**given, name: item}
            variables = self.run.variables(self.host, own)
            delegate = render(task.get("delegate_to"), variables)
            if action.startswith("include_"):
                yield from self.tasks(*self._named(arguments, folder, variables), own, (), tags)
                continue
            values = _rendered(arguments, variables)
            if action == "fail":
                raise Failed(values["msg"])
            if action == "set_fact":
                self.run.facts(delegate or self.host).update({k: v for k, v in values.items() if v is not OMIT})
                continue
            assert action == "step", f"the simulation does not know {action}"
            yield values["do"]
            facts[register] = result = self.run.step(self.host, delegate, variables, values)
            if result.get("failed"):
                raise Failed(result["msg"], result.get("unreachable", False))
            results.append({**result, name: item})
        if "loop" in task:
            facts[register] = {"results": results}
