"""What entries are measured and ranked on. Each file here defines one criterion."""

from app.judging.criteria.base import BaseCriterion
from app.judging.outcomes import Criterion
from app.judging.registry import Registry

__all__ = ["CRITERIA", "BaseCriterion"]

CRITERIA = Registry(BaseCriterion, __name__, "srarena.criteria", first=tuple(Criterion))
