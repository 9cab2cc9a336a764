"""Keeps the old import paths of modules and names that have moved."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

# Old dotted path -> today's dotted path, of a package, a module or one name. The longest match wins, so a
# module that was split takes one line for itself and one for each name that went elsewhere.
ALIASES: dict[str, str] = {
    "app.formats.bundle": "app.formats.competitions.bundle",
    "app.formats.competition": "app.formats.competitions.spec",
    "app.formats.dataset_sources": "app.datasets.sources",
    "app.formats.dataset_spec": "app.datasets.spec",
    "app.formats.entry": "app.formats.entries.entry",
    "app.formats.entry_layout": "app.formats.entries.layout",
    "app.formats.environment": "app.formats.entries.environment",
    "app.formats.examples": "app.formats.entries.examples",
    "app.formats.metadata": "app.formats.entries.metadata",
    "app.formats.numbers": "app.datasets.numbers",
    "app.formats.packed_entry": "app.formats.entries.packed",
    "app.formats.regressor_source": "app.formats.entries.regressor_source",
    "app.formats.results_2022": "app.formats.results.srbench_2022",
    "app.formats.results_archive": "app.formats.results.archive",
    "app.formats.runs_table": "app.formats.results.runs_table",
    "app.formats.table_header": "app.datasets.table_header",
    "app.formats.table_rows": "app.datasets.table_rows",
    "app.formats.tables": "app.datasets.tables",
    "app.formats.turning_down": "app.formats.competitions.scale_down",
    "app.judging.child": "app.judging.sizing.child",
    "app.judging.criteria.AGREEMENT": "app.judging.metrics.AGREEMENT",
    "app.judging.criteria.SOLUTION_POINTS": "app.judging.solution.POINTS",
    "app.judging.criteria.SOLUTION_SEED": "app.judging.solution.SEED",
    "app.judging.criteria.SOLUTION_TOLERANCE": "app.judging.solution.TOLERANCE",
    "app.judging.criteria.absence": "app.judging.metrics.absence",
    "app.judging.criteria.agrees": "app.judging.metrics.agrees",
    "app.judging.criteria.is_solution": "app.judging.solution.is_solution",
    "app.judging.criteria.r_squared": "app.judging.metrics.r_squared",
    "app.judging.criteria.rms": "app.judging.metrics.rms",
    "app.judging.criteria.solution_points": "app.judging.retired.solution_points",
    "app.judging.formulas.numeric.ONLY_OF_REALS": "app.judging.retired.ONLY_OF_REALS",
    "app.judging.formulas.numeric.evaluate_rewritten": "app.judging.retired.evaluate_rewritten",
    "app.judging.formulas.numeric.has_finite_constants": "app.judging.retired.has_finite_constants",
    "app.judging.formulas.parser.ONLY_IN_PIECEWISE": "app.judging.formulas.parser.NEEDS_CONDITION",
    "app.judging.gaps": "app.datasets.gaps",
    "app.judging.generator": "app.datasets.generator",
    "app.judging.generator_spec": "app.datasets.generator_spec",
    "app.judging.qualification": "app.judging.ranking.qualification",
    "app.judging.ranking.Aggregate": "app.judging.ranking.ranks.Aggregate",
    "app.judging.ranking.Counts": "app.judging.ranking.ranks.Counts",
    "app.judging.ranking.Standings": "app.judging.ranking.ranks.Standings",
    "app.judging.ranking.counted_criteria": "app.judging.ranking.ranks.counted_criteria",
    "app.judging.ranking.mean_ranks": "app.judging.ranking.ranks.mean_ranks",
    "app.judging.ranking.places_of": "app.judging.ranking.ranks.places_of",
    "app.judging.ranking.rank": "app.judging.ranking.ranks.rank",
    "app.judging.ranking.track_scores": "app.judging.ranking.ranks.track_scores",
    "app.judging.rules": "app.judging.rule_sets",
    "app.judging.run_records": "app.judging.ranking.run_records",
    "app.judging.scoring.EVALUATE_SECONDS": "app.judging.retired.EVALUATE_SECONDS",
    "app.judging.scoring.HESSIAN_SECONDS": "app.judging.retired.HESSIAN_SECONDS",
    "app.judging.scoring.Values": "app.judging.retired.Values",
    "app.judging.scoring.bounded_hessian": "app.judging.hessian.bounded_hessian",
    "app.judging.seeds": "app.datasets.seeds",
    "app.judging.size": "app.judging.sizing.size",
    "app.judging.size.MAX_TYPESET_NODES": "app.judging.formulas.typesetting.MAX_TYPESET_NODES",
    "app.judging.size.PRINT_SECONDS": "app.judging.sizing.srbench.PRINT_SECONDS",
    "app.judging.size.SIMPLIFY_SECONDS": "app.judging.sizing.srbench.SIMPLIFY_SECONDS",
    "app.judging.size.simplicity": "app.judging.criteria.simplicity.simplicity",
    "app.judging.summaries": "app.judging.ranking.summaries",
    "app.judging.summaries.DIRECTION": "app.judging.retired.DIRECTION",
    "app.judging.summaries.LARGEST": "app.judging.metrics.LARGEST",
    "app.judging.summaries.mean_of_known": "app.judging.metrics.mean_of_known",
    "app.judging.truth.true_points": "app.judging.retired.true_points",
    "app.judging.uncertainty": "app.judging.ranking.uncertainty",
}


class AliasFinder:
    """An import hook. It imports nothing until an old path is asked for."""

    def __init__(self, aliases: dict[str, str]) -> None:
        self._aliases = aliases
        # The modules and packages that something has left.
        self._left = {old.rsplit(".", up)[0] for old in aliases for up in range(1, old.count(".") + 1)}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in self._left:
            spec = None if self._new_path(name) else PathFinder.find_spec(name, path)
            if spec and spec.origin:
                spec.loader = _SourceWithAliases(name, spec.origin, self)
                return spec
            return ModuleSpec(name, _StandIn(self), is_package=True)  # type: ignore[arg-type]
        if (new := self._new_path(name)) and isinstance(module := _look_up(new, None), ModuleType):
            return ModuleSpec(name, _SameModule(module))  # type: ignore[arg-type]
        return None

    def add_old_names(self, module: ModuleType) -> None:
        """Through a module's `__getattr__`, which Python calls only for a name that is missing."""
        own = vars(module).get("__getattr__")

        def old_name(name: str) -> object:
            old = f"{module.__name__}.{name}"
            if old in self._left:
                return import_module(old)
            if (new := self._new_path(old)) and (found := _look_up(new, _MISSING)) is not _MISSING:
                return found
            if own:
                return own(name)
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

        vars(module)["__getattr__"] = old_name

    def _new_path(self, old: str) -> str | None:
        moved = old
        while moved and moved not in self._aliases:
            moved = moved.rpartition(".")[0]
        return self._aliases[moved] + old.removeprefix(moved) if moved else None


class _SourceWithAliases(SourceFileLoader):
    """Loads a module that is still there, and has lost some names."""

    def __init__(self, name: str, path: str, finder: AliasFinder) -> None:
        super().__init__(name, path)
        self._finder = finder

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        self._finder.add_old_names(module)


class _StandIn:
    """Loads a module whose names went to several places."""

    def __init__(self, finder: AliasFinder) -> None:
        self._finder = finder

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        self._finder.add_old_names(module)


class _SameModule:
    """Loads a module that moved whole. Both paths give one object, so its code runs once."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = self._module


_MISSING = object()


def _look_up(path: str, default: object) -> object:
    from pkgutil import resolve_name

    parent, _, name = path.rpartition(".")
    holder = resolve_name(parent)
    if not hasattr(holder, name) and hasattr(holder, "__path__"):
        try:
            return import_module(path)
        except ModuleNotFoundError as error:
            if error.name != path:
                raise
    return getattr(holder, name, default)


def install() -> None:
    sys.meta_path.insert(0, AliasFinder(ALIASES))
