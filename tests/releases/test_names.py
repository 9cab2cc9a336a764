import enum
from dataclasses import dataclass

import pytest

from tests.releases.names import describe, differences, lost_names
from tests.releases.record import recorded


def test_every_released_name_still_works(release):
    modules = recorded(release, "names")
    assert "score_answer" in modules["app.judging.scoring"]
    lost = [line for module, names in modules.items() for line in lost_names(module, names)]
    assert not lost, "\n".join(["A name that moves needs a line in app/aliases.py.", *lost])


def test_a_missing_module_or_name_is_noticed():
    assert lost_names("app.judging.nowhere", {}) == ["app.judging.nowhere has gone"]
    assert lost_names("app.judging.rule_sets", {"nothing": {}}) == ["app.judging.rule_sets.nothing has gone"]


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        (lambda a, b=1, d=2, *, c=3, e=4: 0, None),
        (lambda a=0, b=1, c=3: 0, None),
        (lambda a, b=1: 0, "f has lost the parameter c"),
        (lambda a, b, *, c=3: 0, "f now requires b"),
        (lambda a, b=1, *, c=3, d: 0, "f now requires d"),
        (lambda a, d=2, b=1, *, c=3: 0, "f takes b in another position"),
        (lambda a, *, b=1, c=3: 0, "f takes b in another position"),
        (lambda a, /, b=1, *, c=3: 0, "f no longer takes a by keyword"),
        (3, "f can no longer be called"),
    ],
)
def test_a_signature_may_only_grow(now, expected):
    assert differences("f", describe(lambda a, b=1, *, c=3: 0), now) == ([expected] if expected else [])


def test_a_lost_field_method_or_member_is_noticed():
    @dataclass
    class Then:
        size: int = 0

        def text(self): ...

    @dataclass
    class Now: ...

    lost = ["C has lost the parameter size", "C.size has gone", "C.text has gone"]
    assert differences("C", describe(Then), Now) == lost
    then, now = enum.Enum("E", {"A": "a", "B": "b"}), enum.Enum("E", {"A": "x"})
    assert differences("E", describe(then), now) == ["E.A is no longer 'a'", "E.B is no longer 'b'"]
