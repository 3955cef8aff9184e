"""Write the settings into docs/settings.md and the roles' argument specs. `make generate` runs this."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator

import yaml

from ansible_collections.nodename.kube.plugins.plugin_utils._model.setting_types import Help, Setting, Topic
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import OTHER_VARIABLES

ROOT = Path(__file__).resolve().parents[1]
_TABLE = re.compile(r"^(<!-- settings: (\w+) -->\n)(?:\|.*\n)*", re.MULTILINE)
_SPEC_HEADER = """---
# `make generate` writes the options. Each is raw, as the collection's own checks give the better message.
"""


def variables() -> Iterator[tuple[str, Help, object]]:
    """Each variable, what is said of it, and its default or None."""
    yield from ((name, about, None) for name, about in OTHER_VARIABLES.items())
    for name, setting in Setting.ALL.items():
        yield name, setting.about, None if setting.default in ("", [], {}) else setting.default


def table(topic: Topic) -> str:
    rows = [
        f"| `{name}` | {about.unset if default is None else f'`{str(default).lower()}`'} | {about.meaning} |\n"
        for name, about, default in variables()
        if about.topic is topic
    ]
    return "".join(["| Variable | Default | Meaning |\n", "|---|---|---|\n", *rows]).replace("|  |", "| |")


def _option(about: Help, default: object) -> dict[str, object]:
    text = about.meaning + (f" Default: {about.unset}." if about.unset else "")
    option: dict[str, object] = {"description": re.sub(r"`([^`]*)`", r"C(\1)", text), "type": "raw"}
    return option if default is None else {**option, "default": default}


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """ansible-lint wants lists indented."""
        super().increase_indent(flow, False)

    def choose_scalar_style(self) -> str:
        """It also wants double quotes."""
        return str(super().choose_scalar_style()).replace("'", '"')


def argument_specs(role: str, text: str) -> str:
    data = yaml.safe_load(text)
    for entry_point, spec in data["argument_specs"].items():
        key = role if entry_point == "main" else f"{role}.{entry_point}"
        options = {name: _option(about, default) for name, about, default in variables() if key in about.roles.split()}
        spec.pop("options", None)
        spec.update({"options": options} if options else {})
    return _SPEC_HEADER + yaml.dump(data, Dumper=_Dumper, sort_keys=False, width=105)


def generated() -> dict[Path, str]:
    page = ROOT / "docs/settings.md"
    texts = {page: _TABLE.sub(lambda found: found[1] + table(Topic[found[2].upper()]), page.read_text())}
    for path in ROOT.glob("roles/*/meta/argument_specs.yml"):
        texts[path] = argument_specs(path.parts[-3], path.read_text())
    return texts


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
