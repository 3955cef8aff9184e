"""Prepare a host so that each instance of its image names itself. No step reads the metadata service."""

from __future__ import annotations

import base64
from typing import TypedDict

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.paths import TOOLS
from ....module_utils._core.results import Result
from ....module_utils._host import image as on_host
from ..._boot import bundle, image
from ..._engine import runs
from ..._engine.context import Context
from ..._engine.output import diff
from ..._engine.step import Effect, Place, step
from ..._engine.variables import Variable
from ..._engine.workflow import Reads, Workflow
from ..._model.host import Host
from ..._model.inventory import read_pins
from ..._operations.files import planned_files
from ..._operations.resolve.gather import snapshot

_PACKAGES = {"yaml": ("python3-yaml", "python3-pyyaml"), "boto3": ("python3-boto3", "python3-boto3")}


class PlannedImage(TypedDict):
    """`packages` are those that the program's `python` lacks, and `programs` says that Kubernetes' are fetched."""

    python: str
    packages: list[str]
    rpm: bool
    programs: bool
    seal: bool
    check: bool


_PLANNED = Variable("__image_plan", PlannedImage)


def _host(context: Context, tools: tuple[str, ...] = ()) -> Host:
    return Host(context.name, context.settings, snapshot=snapshot(context, context.settings, Reads(tools)))


def _check_settings(context: Context) -> None:
    if refusal := context.name == "localhost" and context.variables.get("__nodename_refusal"):
        raise NodenameError(str(refusal))
    if problems := context.misspelt + context.settings.problems():
        raise NodenameError(" ".join(problems))
    if pins := read_pins(context.variables, context.inventory(context.name)):
        context.notes.append(f"{' and '.join(pins)} stays out of the image, where it would name every instance.")
    if context.settings.strategy == "inventory":
        context.notes.append(f"with the strategy inventory, a new instance needs a pin in {paths.BOOT_DROP_INS}.")


@step("image.plan", Place.HOST, Effect.READS)
def plan_image(context: Context) -> PlannedImage:
    _check_settings(context)
    settings = context.settings
    image.settings_text(settings)
    host = _host(context, TOOLS if settings.version and not settings.sandbox else ())
    if host.snapshot["lock"]:
        runs.require_over(host.snapshot["lock"], settings, "the host")
    if settings.seal:
        image.require_sealable(host)
        image.without_name(host)
    python, rpm = context.machine.run(on_host.look, settings.root, image.HEADER), host.snapshot["rpm"]
    return PlannedImage(
        python=python["path"],
        packages=[_PACKAGES[name][rpm] for name in python["missing"]],
        rpm=rpm,
        programs=image.needs_programs(host),
        seal=settings.seal,
        check=context.check,
    )


@step("image.install", Place.HOST, Effect.PREVIEWS)
def install_program(context: Context) -> Result:
    python = context.read(_PLANNED)["python"]
    program = base64.b64encode(bundle.program(python)).decode()
    texts = {paths.BOOT_SETTINGS: image.settings_text(context.settings), paths.BOOT_UNIT: bundle.UNIT}
    old = context.machine.run(on_host.install, context.settings.root, program, texts, context.check)
    return context.outcome([diff(path, text, texts.get(path, "(installed)\n")) for path, text in old.items()])


@step("image.programs", Place.HOST, Effect.CHANGES)
def fetch_programs(context: Context) -> Result:
    return context.machine.change(on_host.fetch_programs)


@step("image.seal", Place.HOST, Effect.PREVIEWS)
def seal_host(context: Context) -> Result:
    host = _host(context)
    image.require_sealable(host)
    texts, old = image.without_name(host), host.snapshot["files"]
    files = planned_files(host, texts)
    wiped = context.machine.run(on_host.seal, host.settings.root, files, texts, image.to_wipe(host), context.check)
    diffs = [diff(path, old[path]["text"], text) for path, text in texts.items()]
    return context.outcome([*diffs, *([diff("wiped", "".join(f"{path}\n" for path in wiped), "")] if wiped else [])])


class Image(Workflow):
    name = "image"
