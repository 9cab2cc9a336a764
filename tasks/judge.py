"""One judged run: fit in the sandbox, score outside it. The portal and the command line both come here."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from app.judging.answer import Answer
from app.judging.outcomes import InvalidFormula, Outcome
from app.judging.problem import Problem, split
from app.judging.rules import RuleSet
from app.judging.score import Score, SizeCache
from app.judging.scoring import score_answer
from tasks.environments.cache import BuiltEntry
from tasks.environments.failures import PROTECTED_OPERATORS, Failure, failure
from tasks.sandbox.fitting import Budget, Fitting, Given, fit_in_sandbox
from tasks.sandbox.locks import Wanted, always
from tasks.sandbox.output import printable
from tasks.sandbox.plan import Breach, explain_breach
from tasks.sandbox.replies import answer_from
from tasks.settings import BuildSettings

__all__ = [
    "Budget",
    "Check",
    "Verdict",
    "advice_for",
    "judge",
    "public_check",
    "public_problem",
    "verdict_for",
]

Log = Callable[[str], None]


@dataclass(frozen=True)
class Verdict:
    """Of a run on hidden data, only `outcome` is free of text that the entry chose."""

    outcome: Outcome
    message: str = ""
    log: str = ""
    seconds: float = 0  # from getting the rows to giving the formula
    answer: Answer | None = None
    score: Score | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    failure: Failure | None
    warnings: tuple[str, ...]


def judge(
    built: BuiltEntry,
    problem: Problem,
    seed: int,
    budget: Budget,
    rules: RuleSet,
    settings: BuildSettings,
    sizes: SizeCache | None = None,
    wanted: Wanted = always,
    *,
    log: Log | None = None,
    is_check: bool = False,
) -> Verdict:
    """`seed` is the one that the entry gets. Raises PortalFault where the fault is ours."""
    x_test = None if rules.accuracy_from_formula else problem.x_test
    given = Given(problem.features, problem.x_given, problem.y_train, x_test, seed % 2**32, is_check)
    fitting = fit_in_sandbox(built.layers, built.module, given, budget, settings, wanted, log)
    replies = fitting.replies
    said = replies.get("warnings")
    warnings = [printable(str(warning))[:200] for warning in said[:10]] if isinstance(said, list) else []

    needed = "formula" if rules.accuracy_from_formula else "test_predictions"
    if needed not in replies or fitting.breach not in (None, Breach.TIME):
        verdict = _unfinished(fitting, budget, settings)
    else:
        if "train_predictions" not in replies:
            reason = _unfinished(fitting, budget, settings).message
            warnings.append(f"The formula could not be compared with `predict`. {reason}")
        try:
            answer = answer_from(replies, *problem.x_train.shape)
        except ValueError as error:
            verdict = Verdict(Outcome.INVALID_FORMULA, f"The entry's answer cannot be read: {error}.")
        else:
            verdict = verdict_for(answer, problem, rules, sizes)
    return replace(verdict, log=fitting.log, seconds=fitting.seconds, warnings=(*warnings, *verdict.warnings))


def verdict_for(answer: Answer, problem: Problem, rules: RuleSet, sizes: SizeCache | None = None) -> Verdict:
    try:
        score = score_answer(answer, problem, rules, sizes)
    except InvalidFormula as error:
        return Verdict(Outcome.INVALID_FORMULA, str(error), answer=answer)
    disagreement = (
        "The formula does not reproduce `predict`. Print constants at full precision, use the dataset's own "
        f"feature names, and undo any scaling. {PROTECTED_OPERATORS}"
    )
    warnings = (disagreement,) if score.agrees is False else ()
    return Verdict(Outcome.FINISHED, answer=answer, score=score, warnings=warnings)


def public_problem(with_gaps: bool = False) -> Problem:
    """Small, with both signs, and with names that show up an adapter which counts features by position."""
    random = np.random.RandomState(2022)
    x = random.uniform(-3, 3, (200, 3))
    y = 1.5 * x[:, 0] * x[:, 1] - 2 * x[:, 2] + 0.5 + random.normal(0, 0.05, len(x))
    rows = split(x, y, seed=0)
    blanked = (random.uniform(size=rows.x_train.shape) < [0, 0.1, 0.1]) if with_gaps else None
    return Problem(["x1", "x10", "air_speed"], *rows, blanked=blanked)


def public_check(
    built: BuiltEntry,
    rules: RuleSet,
    settings: BuildSettings,
    log: Log,
    wanted: Wanted = always,
    cpus: tuple[int, ...] | None = None,
) -> Check:
    cpus = cpus or tuple(sorted(os.sched_getaffinity(0))[:4])
    budget = Budget(settings.check_seconds, settings.check_grace_seconds, settings.check_memory_mb, cpus)
    log(f"Running the public check, with {budget.seconds:g} seconds\n")
    problem = public_problem(with_gaps=built.imputes)
    verdict = judge(built, problem, 1, budget, rules, settings, None, wanted, log=log, is_check=True)
    if verdict.answer:
        log(f"Formula: {printable(verdict.answer.formula)}\n")
    for line in (*(f"Warning: {warning}" for warning in verdict.warnings), verdict.message):
        if line:
            log(f"{line}\n")
    if verdict.outcome is Outcome.FINISHED:
        return Check(verdict, None, verdict.warnings)
    return Check(
        verdict, failure("check", verdict.message, verdict.log, advice_for(verdict)), verdict.warnings
    )


def advice_for(verdict: Verdict) -> str | None:
    if verdict.outcome is Outcome.TIMED_OUT:
        return (
            "Keep to `est.max_time` or SRARENA_TIME_LIMIT, or let TimeOutException end `fit` with the "
            "best formula so far. `test_params` in `eval_kwargs` can make the public check shorter."
        )
    if verdict.outcome is Outcome.OUT_OF_MEMORY:
        return "Use a smaller population or fewer processes, or set `max_train_samples` in `eval_kwargs`."
    if verdict.outcome is not Outcome.INVALID_FORMULA or verdict.answer is None:
        return None
    if verdict.message.startswith("impute "):
        return "`impute` must fill every gap, and give the other cells back as they are."
    if "finite" in verdict.message:
        return PROTECTED_OPERATORS
    if re.search(r"\b[xX]_?\d+\b", verdict.message):
        return "In `model(est, X)`, use the names in `X.columns`, not X0. Beware `x1` inside `x10`."
    return "`model` must return one expression in the dataset's features, such as `2.5*x1 + sin(x10)`."


def _unfinished(fitting: Fitting, budget: Budget, settings: BuildSettings) -> Verdict:
    replies = fitting.replies
    if fitting.breach is Breach.TIME:
        if not fitting.started:
            return Verdict(
                Outcome.TIMED_OUT, f"The import took more than {settings.import_seconds:g} seconds."
            )
        late = "`predict` had not returned" if "formula" in replies else "There was no formula"
        allowed = f"{budget.seconds:g} seconds and a grace period of {budget.grace_seconds:g}"
        return Verdict(Outcome.TIMED_OUT, f"{late} after the time limit of {allowed}.")
    if fitting.breach:
        outcome = Outcome.OUT_OF_MEMORY if fitting.breach is Breach.MEMORY else Outcome.CRASHED
        reason = explain_breach(fitting.breach, fitting.limits, settings)
        return Verdict(outcome, f"The entry was stopped, because it {reason}.")

    error, stage = (printable(str(replies.get(name, "")))[:1000] for name in ("error", "stage"))
    if replies.get("kind") == "invalid":
        return Verdict(Outcome.CRASHED if stage == "import" else Outcome.INVALID_FORMULA, error)
    if "error" in replies:
        cause = f"`{stage[:20]}` raised {error}"
    elif fitting.signal_name:
        crash = " (a segmentation fault)" if fitting.signal_name == "SIGSEGV" else ""
        cause = f"The entry was ended by the signal {fitting.signal_name}{crash}."
    else:
        cause = f"The entry exited with code {fitting.exit_code} before it had given its answer."
    if replies.get("kind") == "memory":
        return Verdict(Outcome.OUT_OF_MEMORY, cause)
    if fitting.alarmed and "formula" not in replies:
        return Verdict(
            Outcome.TIMED_OUT, f"The time limit of {budget.seconds:g} seconds ran out. Then: {cause}"
        )
    return Verdict(Outcome.CRASHED, cause)
