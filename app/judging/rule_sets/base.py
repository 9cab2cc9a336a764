"""What a rule set can decide. Every difference between two of them is a field here."""

from dataclasses import dataclass
from typing import Literal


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
    title: str = ""  # in a list of choices
    description: str = ""  # for readers of a competition's rules

    @property
    def key(self) -> str:
        return self.name
