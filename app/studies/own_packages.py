"""What an entry uses of the user's own Python, so that a change there is a change of the entry."""

import hashlib
import sys
import sysconfig
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path

from tasks import harness

# Known to start no thread and no runtime as they are imported, so a fork of them is sound.
_SAFE_TO_PRELOAD = ("numpy", "pandas", "scipy", "sklearn", "sympy")
_CODE = (".py", ".so", ".pyd", ".dylib")


def packages_of(modules: Mapping[str, str], entry_folder: str) -> list[str]:
    """From each imported module's file: a version for what is installed, and a hash for any other code."""
    found = {f"python=={sys.version.split()[0]}"}
    ours = (entry_folder, str(Path(harness.__file__).parent), sysconfig.get_path("stdlib"))
    for name, file in modules.items():
        path = Path(file)
        if "." in name or not file or name.startswith("_"):
            continue
        if {"site-packages", "dist-packages"} & set(path.parts) and name in _distributions():
            found |= {f"{each}=={metadata.version(each)}" for each in _distributions()[name]}
        elif not any(path.is_relative_to(folder) for folder in ours):
            found.add(f"{name}==code-{_hash_of(path)}")
    return sorted(found)


def preload_of(modules: Mapping[str, str], entry_folder: str) -> list[str]:
    outside = [name for name, file in modules.items() if not Path(file).is_relative_to(entry_folder)]
    return ["pandas", *(name for name in outside if name.partition(".")[0] in _SAFE_TO_PRELOAD)]


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def _hash_of(file: Path) -> str:
    """Of a whole package, since `fit` may import more of it."""
    paths = sorted(file.parent.rglob("*")) if file.stem == "__init__" else [file]
    digest = hashlib.sha256()
    for path in paths:
        if path.suffix in _CODE and path.is_file():
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:12]
