"""The two rule sets. Every difference between them is a field here."""

from dataclasses import dataclass
from typing import Literal

from app.faults import Refusal


@dataclass(frozen=True)
class RuleSet:
    name: str
    # Otherwise it comes from the entry's `predict`, which then has to be given the test features.
    accuracy_from_formula: bool
    real_variables: bool
    size: Literal["smaller", "simplified_and_rounded"]
    scaling_counts_in_size: bool
    summary: Literal["median", "mean_of_finished"]
    ranks: Literal["mean_of_ties", "dense_from_top"]
    # Otherwise a dataset without a summary is left out of the entry's track score.
    missing_is_worst: bool
    rounds_accuracy_task: bool
    # Goes up when a release would score a stored answer differently.
    version: int = 1
    # 2022's real-world track counted nodes without `simplify`.
    simplifies_for_trust: bool = True


STANDARD = RuleSet(
    name="standard",
    accuracy_from_formula=True,
    real_variables=True,
    size="smaller",
    scaling_counts_in_size=True,
    summary="median",
    ranks="mean_of_ties",
    missing_is_worst=True,
    rounds_accuracy_task=True,
    version=2,
)

SRBENCH_2022 = RuleSet(
    name="srbench-2022",
    accuracy_from_formula=False,
    real_variables=False,
    size="simplified_and_rounded",
    scaling_counts_in_size=False,
    summary="mean_of_finished",
    ranks="dense_from_top",
    missing_is_worst=False,
    rounds_accuracy_task=False,
    simplifies_for_trust=False,
    version=2,
)

RULE_SETS = {rules.name: rules for rules in (STANDARD, SRBENCH_2022)}


def rule_set(name: str) -> RuleSet:
    found = RULE_SETS.get(name.strip().lower())
    if found is None:
        raise Refusal(f"There are no rules called {name!r}. Choose {' or '.join(RULE_SETS)}.", field="rules")
    return found
