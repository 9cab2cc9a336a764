"""The reference pages keep up with the code."""

import re
from pathlib import Path

import pytest

from app.cli.main import COMMANDS
from app.cli.operating.doctor_checks import OTHER_VARIABLES
from tasks.worker_settings import WorkerSettings

DOCS = Path(__file__).parents[2] / "docs"
SETTINGS = {f"SRARENA_{name.upper()}": field for name, field in WorkerSettings.model_fields.items()}
ROWS = re.findall(r"^\| `(SRARENA_\w+)` \| (.*?) \|", (DOCS / "settings.md").read_text(), re.MULTILINE)


def test_every_setting_has_one_row_and_every_row_a_setting():
    assert sorted(name for name, _ in ROWS) == sorted([*SETTINGS, *OTHER_VARIABLES])


def test_the_defaults_are_those_of_the_code():
    fixed = {name: field.default for name, field in SETTINGS.items() if not field.default_factory}
    written = {name: default.strip("`") for name, default in ROWS}
    expected = {
        name: ",".join(default) if isinstance(default, tuple) else str(default)
        for name, default in fixed.items()
        if default not in (None, ())
    }
    expected["SRARENA_PMLB_URL"] = "PMLB's repository"
    assert {name: written.get(name) for name in expected} == expected


def test_no_page_names_a_setting_that_is_gone():
    named = {name for page in DOCS.glob("*.md") for name in re.findall(r"SRARENA_\w+", page.read_text())}
    assert named - {*SETTINGS, *OTHER_VARIABLES} == set()


def test_every_command_is_listed():
    listed = re.findall(r"^\| `srarena ([\w-]+)", (DOCS / "commands.md").read_text(), re.MULTILINE)
    assert set(listed) == set(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(command, name):
    ended = command(name, "--help")
    assert (ended.code, "Usage" in ended.out, name in ended.out) == (0, True, True)


@pytest.mark.parametrize("page", ["commands.md", "settings.md", "maintenance.md"])
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w.-]*)#?([\w-]*)\)", (DOCS / page).read_text()):
        headings = re.findall(r"^#+ (.*)", (DOCS / (target or page)).read_text(), re.MULTILINE)
        assert anchor in {"", *(re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings)}
