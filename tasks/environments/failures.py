"""A failed build or check, and what its team can do about it."""

import re
from dataclasses import dataclass

TAIL_LINES = 30
_TAIL_CHARACTERS = 6000


@dataclass(frozen=True)
class Failure:
    step: str  # conda, pip, install.sh, import or check
    message: str
    log_tail: str
    advice: str | None


# Import names that differ from the name of the package.
_PACKAGE_OF = {"cv2": "opencv-python", "PIL": "pillow", "skimage": "scikit-image", "Cython": "cython"}
# The first pattern that the end of the log holds gives the advice.
_ADVICE = {
    r"The proxy refused (\S+): ": (
        "Builds here may not reach {0}. Put the files into the upload, or ask the organizers to allow it."
    ),
    r"No module named '(\w+)": (
        "The module {0} is not installed. Add its package (perhaps `{package}`) to environment.yml or "
        "requirements.txt, or put its source beside the regressor."
    ),
    r"No matching distribution found for (\S+)": (
        "pip found no {0}. Check its spelling and version, and that it has a release for this Python. "
        "environment.yml can pin another, such as `python=3.12`."
    ),
    r"requires a different Python": (
        "A package needs another Python. Pin one in environment.yml, such as `python=3.12`."
    ),
    r"ResolutionImpossible": "The pip pins contradict each other. Loosen one of those that the log names.",
    r"Failed building wheel|Failed to build|metadata-generation-failed|subprocess-exited-with-error": (
        "pip had to compile a package, and could not. Pin a Python that it has wheels for, such as "
        "`python=3.12`, or take it from conda-forge."
    ),
    r"\b(sudo|conda|mamba|micromamba): (?:command )?not found|Could not open lock file": (
        "install.sh runs without root or conda, with the environment already activated. "
        "List packages in environment.yml, and install into $CONDA_PREFIX."
    ),
    r"([\w.+-]{1,80}): command not found": (
        "The program {0} is not installed. Add its conda package to environment.yml."
    ),
    r"([\w.+-]{1,80}): cannot open shared object": (
        "The library {0} is missing. Add its conda package to environment.yml."
    ),
    r"Read-only file system": (
        "A build can write to $CONDA_PREFIX, the entry's folder, HOME and /tmp; a run only to the last three."
    ),
    r"name resolution|Network is unreachable": (
        "A run has no network, and a build only has HTTP and HTTPS. "
        "Download what is needed in install.sh or when the regressor is imported."
    ),
    r"cannot import name '\w+' from|module '[\w.]+' has no attribute": (
        "The code expects another version of a package or of Python. "
        "Pin the versions that it was written for in environment.yml."
    ),
}

PROTECTED_OPERATORS = (
    "If the method protects an operator (division by zero, log or sqrt of a negative number), write that "
    "into the formula, with Piecewise, logabs or sqrtabs."
)


def tail(log: str) -> str:
    return "\n".join(log[-_TAIL_CHARACTERS:].rstrip().split("\n")[-TAIL_LINES:])


def advice_from(log: str) -> str | None:
    for pattern, advice in _ADVICE.items():
        if found := re.search(pattern, tail(log)):
            name = (found.group(1) or "")[:100] if found.groups() else ""
            return advice.format(name, package=_PACKAGE_OF.get(name, name))
    return None


def failure(step: str, message: str, log: str, advice: str | None = None) -> Failure:
    return Failure(step, message, tail(log), advice or advice_from(log))


class StepFailed(Exception):
    def __init__(self, found: Failure) -> None:
        super().__init__(found.message)
        self.failure = found
