"""SR Arena's judging from Python: `score` a formula, `run` an entry once, or run a whole `study`."""

from srarena import _own_packages  # isort: skip

_own_packages.require_visible()

from app.faults import PortalFault, Refusal  # noqa: E402
from app.studies.live import Entry  # noqa: E402
from app.studies.python import Score, Study, run, score, study  # noqa: E402
from app.studies.single import Run  # noqa: E402

__all__ = ["Entry", "PortalFault", "Refusal", "Run", "Score", "Study", "run", "score", "study"]
