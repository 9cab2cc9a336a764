"""The rules that a competition can choose. Each file here defines one rule set."""

from app.faults import Refusal
from app.judging.registry import Registry
from app.judging.rule_sets.base import RuleSet
from app.judging.rule_sets.srbench_2022 import SRBENCH_2022
from app.judging.rule_sets.standard import STANDARD

__all__ = ["RULE_SETS", "SRBENCH_2022", "STANDARD", "RuleSet", "rule_set"]

RULE_SETS = Registry(RuleSet, __name__, "srarena.rule_sets", first=(STANDARD.name,))


def rule_set(name: str) -> RuleSet:
    found = RULE_SETS.get(name.strip().lower())
    if found is None:
        raise Refusal(f"There are no rules called {name!r}. Choose {' or '.join(RULE_SETS)}.", field="rules")
    return found
