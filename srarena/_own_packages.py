"""Our packages `app` and `tasks` have names that a user's own files often have too."""

import sys
from importlib.util import find_spec
from pathlib import Path


def require_visible() -> None:
    for name in ("app", "tasks"):
        spec = getattr(sys.modules[name], "__spec__", None) if name in sys.modules else find_spec(name)
        found = spec.origin if spec else None
        if (
            found is None
            or Path(found).resolve() != Path(__file__).resolve().parents[1] / name / "__init__.py"
        ):
            raise ImportError(
                f"{found or f'Your module {name}'} hides SR Arena's own package `{name}`. "
                "Rename it, or start Python in another folder."
            )
