"""What becomes of each entry in broken/, and words that its team must be told."""

from dataclasses import dataclass
from pathlib import Path

# With these, the entries that never end are stopped soon. As variables, each is SRARENA_<NAME>.
SETTINGS = {"check_seconds": 5, "check_grace_seconds": 5, "check_memory_mb": 500, "max_output_mb": 4}
# The command that child-left-running starts. No such process may outlive its run.
LEFT_CHILD = ["sleep", "654.321"]


@dataclass(frozen=True)
class Broken:
    name: str
    ends_at: str  # "upload", a Failure's step, or "passes"
    outcome: str | None  # None where the upload is refused
    words: tuple[str, ...]  # each stands in the message, the advice or the end of the log

    @property
    def folder(self):
        return Path(__file__).parent / "broken" / self.name


BROKEN = [
    Broken("no-est", "upload", None, ("regressor.py", "`est`")),
    Broken("syntax-error", "upload", None, ("regressor.py", "line 4")),
    Broken("missing-conda-package", "conda", "build_failed", ("numpy 0.0.1", "spelling and version")),
    Broken("missing-pip-package", "pip", "build_failed", ("six==0.0.0.1", "spelling and version")),
    Broken("missing-module", "import", "build_failed", ("No module named 'deap'", "requirements.txt")),
    Broken("failing-install", "install.sh", "build_failed", ("exit code 3", "the compiler said no")),
    Broken("crash", "check", "crashed", ("RuntimeError: the population died out", "line 3")),
    Broken("segfault", "check", "crashed", ("segmentation fault", "regressor.py")),
    Broken("endless-loop", "check", "timed_out", ("time limit", "SRARENA_TIME_LIMIT")),
    Broken("memory-hog", "check", "out_of_memory", ("MB of memory", "max_train_samples")),
    Broken("endless-output", "check", "crashed", ("MB of output",)),
    Broken("child-left-running", "passes", "finished", ()),
    Broken("invalid-formula", "check", "invalid_formula", ("X0", "air_speed", "X.columns")),
]
