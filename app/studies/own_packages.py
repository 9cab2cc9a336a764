"""What an entry uses of the user's own Python, so that a change there is a change of the entry."""

import sys
import sysconfig
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path

from app.datasets.sources import file_hash
from app.studies.files import key_of
from tasks import harness

# Known to start no thread and no runtime as they are imported, so a fork of them is sound.
_SAFE_TO_PRELOAD = ("numpy", "pandas", "scipy", "sklearn", "sympy")
_CODE = (".py", ".so", ".pyd", ".dylib")


def packages_of(modules: Mapping[str, str], entry_folder: str) -> tuple[set[str], dict[str, str]]:
    """From each imported module's file: the installed packages with versions, and any other code by path."""
    installed, own = {f"python=={sys.version.split()[0]}"}, set()
    ours = (entry_folder, str(Path(harness.__file__).parent), sysconfig.get_path("stdlib"))
    for name, file in modules.items():
        path = Path(file)
        if {"site-packages", "dist-packages"} & set(path.parts):
            installed |= set(_versions_of(name.partition(".")[0]))
        elif path.is_absolute() and not any(path.is_relative_to(folder) for folder in ours):
            own.add(path.parent if path.name.startswith("__init__.") else path)
    outermost = sorted(path for path in own if own.isdisjoint(path.parents))
    return installed, {str(path): hash_of(path) for path in outermost}


def preload_of(modules: Mapping[str, str], entry_folder: str) -> list[str]:
    public = [name for name in modules if name.count(".") < 2 and "._" not in name]
    outside = [name for name in public if not Path(modules[name]).is_relative_to(entry_folder)]
    return ["pandas", *(name for name in outside if name.partition(".")[0] in _SAFE_TO_PRELOAD)]


def hash_of(path: Path) -> str:
    """Of a file, or of a whole package, since `fit` may import more of it."""
    files = [each for each in sorted(path.rglob("*")) if each.suffix in _CODE] if path.is_dir() else [path]
    states = ((each, each.stat()) for each in files if each.is_file())
    return key_of([(each.name, _file_hash(each, state.st_mtime_ns, state.st_size)) for each, state in states])


@cache
def _file_hash(path: Path, *_state: int) -> str:
    return file_hash(path)


@cache
def _versions_of(package: str) -> list[str]:
    return [f"{name}=={metadata.version(name)}" for name in _distributions().get(package, [])]


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()
