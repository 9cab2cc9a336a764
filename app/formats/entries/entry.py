"""An entry as uploaded: unpacked, put in one shape, and checked without running anything."""

import hashlib
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from app.faults import Refusal
from app.formats.entries.environment import EnvironmentSpec, read_environment
from app.formats.entries.layout import MODULES, find_root, normalise
from app.formats.entries.metadata import Metadata, read_metadata
from app.formats.entries.regressor_source import MAX_CHECKED_BYTES, check_regressor
from app.formats.unpacking import Limits, Member, check_links, folder_members
from app.formats.uploads import Upload, unpack
from app.formats.yaml_text import MAX_YAML_BYTES
from app.settings import MachineSettings


@dataclass(frozen=True)
class Entry:
    folder: Path
    metadata: Metadata
    module: str  # the name to import: "regressor" or "regression"
    environment: EnvironmentSpec
    warnings: tuple[str, ...]
    digest: str


def read_entry(upload: Upload, into: Path, settings: MachineSettings) -> Entry:
    """Unpacks an archive, a folder or loose named files as `into`, which must be absent or empty.

    One loose file that is an archive is unpacked. Streams must be seekable. A Refusal leaves nothing behind.
    """
    limits = Limits(settings.max_upload_mb, settings.max_unpacked_mb, settings.max_entry_files)
    into.mkdir(parents=True, exist_ok=True)
    if any(into.iterdir()):
        raise FileExistsError(f"{into} is not empty")
    with tempfile.TemporaryDirectory(dir=into.parent, prefix="._unpacking") as scratch:
        unpack(upload, Path(scratch), limits)
        root = find_root(Path(scratch))
        check_links(root)
        normalise(root)
        check_links(root)
        entry = load_entry(root)
        for path in list(root.iterdir()):
            shutil.move(path, into)
    return Entry(into, entry.metadata, entry.module, entry.environment, entry.warnings, entry.digest)


def load_entry(folder: Path) -> Entry:
    """The entry in a folder that `read_entry` has made."""
    warnings: list[str] = []
    if not (folder / "metadata.yml").is_file():
        raise Refusal(
            "metadata.yml is missing. It gives the entry's name, authors, email, description and url."
        )
    metadata = read_metadata(_head(folder / "metadata.yml", MAX_YAML_BYTES), warnings)
    module = next((name for name in MODULES if (folder / f"{name}.py").is_file()), None)
    if module is None:
        raise Refusal("regressor.py (or regression.py) is missing. It defines `est` and `model`.")
    environment = EnvironmentSpec()
    if (folder / "environment.yml").is_file():
        environment = read_environment(_head(folder / "environment.yml", MAX_YAML_BYTES), warnings)
    source = _head(folder / f"{module}.py", MAX_CHECKED_BYTES)
    if len(source) <= MAX_CHECKED_BYTES:
        check_regressor(source, f"{module}.py", environment, warnings)
    return Entry(folder, metadata, module, environment, tuple(warnings[:20]), digest_of(folder))


def pack_entry(folder: Path, out: BinaryIO) -> None:
    """Writes a zip whose bytes depend only on the files' names, contents and executable bits."""
    with zipfile.ZipFile(out, "w") as archive:
        for member in folder_members(folder):
            info = zipfile.ZipInfo(member.name)
            info.external_attr = _mode(member) << 16
            if member.open is not None:
                info.compress_type, info.file_size = zipfile.ZIP_DEFLATED, member.size
                with member.open() as source, archive.open(info, "w") as target:
                    shutil.copyfileobj(source, target)
            else:
                info.filename += "/" if member.link is None else ""
                archive.writestr(info, member.link or "")


def _head(path: Path, limit: int) -> bytes:
    with path.open("rb") as file:
        return file.read(limit + 1)


def _mode(member: Member) -> int:
    if member.open is not None:
        return stat.S_IFREG | (0o755 if member.executable else 0o644)
    return stat.S_IFDIR | 0o755 if member.link is None else stat.S_IFLNK | 0o777


def digest_of(folder: Path, leaving_out: Collection[str] = ()) -> str:
    digest = hashlib.sha256()
    for member in folder_members(folder):
        if member.name in leaving_out:
            continue
        content = member.link or ""
        if member.open is not None:
            with member.open() as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        digest.update(f"{member.name}\0{_mode(member)}\0{content}\0".encode())
    return digest.hexdigest()
