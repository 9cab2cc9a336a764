"""How a run ends, and what it is judged on."""

from enum import StrEnum

from app.faults import Refusal


class Outcome(StrEnum):
    FINISHED = "finished"
    TIMED_OUT = "timed_out"
    OUT_OF_MEMORY = "out_of_memory"
    CRASHED = "crashed"
    INVALID_FORMULA = "invalid_formula"
    BUILD_FAILED = "build_failed"


class Task(StrEnum):
    """What a dataset's task score measures."""

    SOLUTION = "solution"
    ABSENCE = "absence"
    ACCURACY = "accuracy"
    TRUST = "trust"
    IMPUTATION = "imputation"


class Criterion(StrEnum):
    ACCURACY = "accuracy"
    SIMPLICITY = "simplicity"
    TASK = "task"
    HESSIAN = "hessian"


DEFAULT_CRITERIA = (Criterion.ACCURACY, Criterion.SIMPLICITY, Criterion.TASK)


class InvalidFormula(Refusal):
    """The formula, or something else that the entry gave back, cannot be scored."""
