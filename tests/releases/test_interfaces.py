import copy

import pytest

from app.portal import Portal
from app.settings import Settings
from app.web.application import create_app
from tests.releases.interfaces import commands, lost_from_api, lost_from_commands, routes_of, setting_names
from tests.releases.record import RELEASES, recorded


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return create_app(Portal(Settings(data_dir=tmp_path_factory.mktemp("interfaces"))))


def test_every_released_route_is_still_there(release, today):
    assert set(recorded(release, "routes")) - set(routes_of(today)) == set()


def test_the_api_takes_and_gives_every_released_field(release, today):
    assert lost_from_api(recorded(release, "openapi"), today.openapi()) == []


def test_every_released_command_and_option_is_still_there(release):
    assert lost_from_commands(recorded(release, "commands"), commands()) == []


def test_every_released_setting_is_still_there(release):
    assert set(recorded(release, "settings")) - set(setting_names()) == set()


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda api, _: api["paths"].pop("/api/v1/runs/{run_id}"), "GET /api/v1/runs/{run_id} has gone"),
        (
            lambda _, shapes: shapes["MarkOut"]["properties"].pop("rank"),
            ".entries[].criteria.*.rank has gone",
        ),
        (lambda _, shapes: shapes["EntryOut"]["required"].remove("place"), ".place may now be absent"),
        (lambda _, shapes: shapes["EntryOut"]["properties"]["place"].update(type="string"), "another type"),
        (lambda _, shapes: shapes["Outcome"]["enum"].pop(), ".outcome has lost a value"),
        (lambda _, shapes: shapes["NewStaging"]["properties"].pop("run"), "json.run has gone"),
        (lambda _, shapes: shapes["NewStaging"]["required"].append("run"), "json.run is now required"),
        (lambda _, shapes: shapes["NewStaging"]["properties"]["kind"]["enum"].pop(), ".kind no longer takes"),
    ],
)
def test_a_loss_from_the_api_is_noticed(change, expected):
    then = recorded(RELEASES[0], "openapi")
    now = copy.deepcopy(then)
    change(now, now["components"]["schemas"])
    assert expected in "\n".join(lost_from_api(then, now))


def test_a_loss_from_the_commands_is_noticed():
    then, now = (recorded(RELEASES[0], "commands") for _ in range(2))
    del now["srarena drain"], now["srarena verify"]["--json"]
    now["srarena export"]["argument 2"]["choices"].pop()
    now["srarena rank"]["--rules"]["required"] = True
    assert lost_from_commands(then, now) == [
        "srarena drain has gone",
        "srarena rank: --rules is now required",
        "srarena verify: --json has gone",
        "srarena export: argument 2 no longer takes what it took",
    ]
