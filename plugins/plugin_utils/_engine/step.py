"""A step is a function with a name, named arguments, a place and an effect. `dispatch` holds it to those."""

from __future__ import annotations

import enum
import inspect
from dataclasses import dataclass
from typing import Any, Callable, ClassVar, Mapping

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.results import Result
from .context import Context


class Place(enum.Enum):
    """Where a step runs."""

    CONTROLLER = "on the controller alone"
    HOST = "on the task's host"
    DELEGATE = "on the host that the task is delegated to, which is mostly the one that runs kubectl"


class Effect(enum.Enum):
    """What a step changes, and so what becomes of it in check mode."""

    READS = "changes nothing, and always runs"
    PREVIEWS = "changes something, and in check mode runs to show what"
    CHANGES = "changes something, and in check mode is only reported as changed"
    SAFEGUARDS = "locks, waits or verifies around a change, and is left out in check mode"


@dataclass(frozen=True)
class Step:
    """A step that is `for_batch` runs once for many hosts, so its messages name the hosts themselves."""

    ALL: ClassVar[dict[str, Step]] = {}

    name: str
    place: Place
    effect: Effect
    for_batch: bool
    function: Callable[..., Mapping[str, Any]]

    def require_arguments(self, arguments: Mapping[str, object]) -> None:
        try:
            inspect.signature(self.function).bind(None, **arguments)
        except TypeError as error:
            raise NodenameError(f"the step {self.name} was called wrongly: {error}.") from None


def step(
    name: str, place: Place, effect: Effect, for_batch: bool = False
) -> Callable[[Callable[..., Mapping[str, Any]]], Step]:
    """Declare a function, which takes a Context and the task's arguments, as a step.

    Its name starts with that of its workflow's package, or of its package or module among the operations.
    """

    def declare(function: Callable[..., Mapping[str, Any]]) -> Step:
        Step.ALL[name] = Step(name, place, effect, for_batch, function)
        return Step.ALL[name]

    return declare


def dispatch(declared: Step, context: Context, arguments: Mapping[str, object]) -> Result:
    declared.require_arguments(arguments)
    if declared.place is Place.DELEGATE and context.delegate is None:
        raise NodenameError(f"the step {declared.name} runs {declared.place.value}, but the task has no delegate_to.")
    if context.check and declared.effect in (Effect.CHANGES, Effect.SAFEGUARDS):
        return {"changed": declared.effect is Effect.CHANGES}
    if declared.place is Place.CONTROLLER:
        context.workflow.require_settings(context)
    context.may_connect = declared.place is not Place.CONTROLLER
    return dict(declared.function(context, **arguments))
