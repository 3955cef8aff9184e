"""The manual and the roles' argument specs say what the code does."""

import ast
import re

import pytest
import yaml

from ansible_collections.nodename.kube.plugins.plugin_utils._model.findings import CODES
from ansible_collections.nodename.kube.plugins.plugin_utils._model.setting_types import Setting
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import OTHER_VARIABLES
from scripts import generate
from tests.support.ansible import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("roles/*/README.md")])
ROLES = sorted(path.name for path in (ROOT / "roles").iterdir())
# Validation would template or log these.
UNVALIDATED = {"nodename_event", "nodename_join_token", "nodename_certificate_key", "nodename_kubeadm_overrides"}
FOR_PLAYBOOKS = {"nodename_hosts", "serial"}
VARIABLES = Setting.ALL.keys() | OTHER_VARIABLES.keys()


def rows(page):
    """The cells of each table row that starts with code, by that code."""
    found = re.findall(r"^\| `([^`]+)` \|(.*)\|$", (ROOT / "docs" / page).read_text(), re.MULTILINE)
    return {key: [cell.strip() for cell in cells.split("|")] for key, cells in found}


def entry_points(role):
    return yaml.safe_load((ROOT / "roles" / role / "meta/argument_specs.yml").read_text())["argument_specs"]


def options():
    entries = [entry for role in ROLES for entry in entry_points(role).values()]
    return [option for entry in entries for option in entry.get("options", {}).items()]


def tasks_text():
    return "\n".join(path.read_text() for path in [*ROOT.glob("playbooks/**/*.yml"), *ROOT.glob("roles/*/tasks/*")])


def test_the_generated_files_are_current():
    assert [path for path, text in generate.generated().items() if path.read_text() != text] == [], "run make generate"
    assert rows("settings.md").keys() == VARIABLES


def test_tasks_read_no_undocumented_variable():
    used = set(re.findall(r"(?<!\w)(?:nodename|upgrade_node)_\w+", tasks_text()))
    assert used - rows("settings.md").keys() == {"nodename_kubelet_flags", "nodename_audit"}, "these two are results"


def test_the_argument_specs_have_every_variable():
    assert {name for name, _ in options()} == VARIABLES - FOR_PLAYBOOKS - UNVALIDATED
    described = str([entry["description"] for role in ROLES for entry in entry_points(role).values()])
    assert [name for name in UNVALIDATED if name not in described] == []


def test_the_argument_specs_refuse_nothing():
    for name, option in options():
        assert option["type"] == "raw", name
        assert not option.keys() & {"choices", "required"}, name


@pytest.mark.parametrize("role", ROLES)
def test_a_role_has_its_entry_points_and_no_defaults(role):
    folder = ROOT / "roles" / role
    assert "main" in entry_points(role)
    assert entry_points(role).keys() <= {path.stem for path in (folder / "tasks").iterdir()}
    assert not (folder / "defaults").exists()


def test_every_audit_code_has_a_row_with_its_severity():
    assert {code: cells[0] for code, cells in rows("audit.md").items() if code.islower()} == CODES


def test_troubleshooting_quotes_real_messages():
    nodes = [node for path in ROOT.glob("plugins/**/*.py") for node in ast.walk(ast.parse(path.read_text()))]
    messages = [ast.unparse(node) for node in nodes if isinstance(node, ast.JoinedStr)]
    messages += [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    source = "\n".join([*messages, tasks_text()])
    quotes = rows("troubleshooting.md")
    assert quotes
    assert [quote for quote in quotes if not re.search(".*".join(map(re.escape, quote.split("…"))), source)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_resolve():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert broken == []


def test_the_readme_links_every_page():
    linked = re.findall(r"\]\(docs/([^)#]+\.md)", (ROOT / "README.md").read_text())
    assert set(linked) >= {page.name for page in ROOT.glob("docs/*.md")}
