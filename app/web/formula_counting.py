"""How a visitor's formula is read and counted. A child process does it, as that can take seconds."""

import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from typing import NamedTuple

from app.faults import PortalFault, Refusal, TooMany
from app.judging.formulas.parser import parse
from app.judging.rule_sets import RuleSet, rule_set

MAX_CHARACTERS = 20_000
_LONGEST_SECONDS = 60
_children = threading.BoundedSemaphore(2)


class Count(NamedTuple):
    nodes: int
    nodes_as_written: int
    text: str | None  # of the expression that was counted
    features: list[str]
    simplified: bool


def count_in_child(text: str, features: Sequence[str], rules: RuleSet) -> Count:
    if len(text) > MAX_CHARACTERS:
        raise Refusal(f"This page takes {MAX_CHARACTERS:,} characters. For more, use `srarena score`.")
    parse(text, features)  # most faults need no child
    if not _children.acquire(blocking=False):
        raise TooMany("Other formulas are being counted. Try again in a moment.")
    try:
        command, asked = [sys.executable, "-P", "-m", __name__], json.dumps([text, features, rules.name])
        done = subprocess.run(command, input=asked, capture_output=True, text=True, timeout=_LONGEST_SECONDS)
    except subprocess.TimeoutExpired:
        raise Refusal("Counting this formula takes too long for this page. Use `srarena score`.") from None
    finally:
        _children.release()
    if done.returncode:
        raise PortalFault(f"Counting a formula failed: {done.stderr[-500:]}")
    found = json.loads(done.stdout)
    if isinstance(found, str):
        raise Refusal(found)
    return Count(*found)


def _count(text: str, features: Sequence[str], rules: str) -> Count | str:
    from app.judging.sizing.size import size_of  # loads SymPy

    try:
        sized = size_of(parse(text, features), rule_set(rules))
    except Refusal as refusal:
        return str(refusal)
    scored = sized.scored
    return Count(scored.nodes, sized.written.nodes, scored.text, scored.features, sized.simplified)


if __name__ == "__main__":
    json.dump(_count(*json.load(sys.stdin)), sys.stdout)
