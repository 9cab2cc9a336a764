"""Files kept by the SHA-256 of their content, in a folder or on S3."""

import hashlib
import os
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from app.faults import PortalFault
from app.settings import Settings


@contextmanager
def _our_fault() -> Iterator[None]:
    try:
        yield
    except PortalFault:
        raise
    except Exception as error:  # S3 clients raise many kinds that share no base
        raise PortalFault(f"The file store failed: {error}") from error


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _whole(path: Path) -> Iterator[Path]:
    """Gives a draft that becomes `path` only when it is whole and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
        draft = Path(folder) / path.name
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)


class Blobs(ABC):
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def put(self, source: Path) -> str:
        with _our_fault():
            blob = _digest(source)
            if not self.has(blob):
                self._store(source, blob)
        return blob

    def put_bytes(self, content: bytes) -> str:
        with _our_fault(), tempfile.NamedTemporaryFile() as file:
            file.write(content)
            file.flush()
            return self.put(Path(file.name))

    def path(self, blob: str) -> Path:
        """A file on this machine to read, and not to change."""
        local = self._local(blob)
        if not local.exists():
            with _our_fault(), _whole(local) as draft:
                self.copy(blob, draft)
        return local

    def read(self, blob: str) -> bytes:
        return self.path(blob).read_bytes()

    @abstractmethod
    def has(self, blob: str) -> bool: ...

    @abstractmethod
    def copy(self, blob: str, destination: Path) -> None:
        """Fetches a blob without keeping a copy of it."""

    @abstractmethod
    def require_reachable(self) -> None: ...

    @abstractmethod
    def _store(self, source: Path, blob: str) -> None: ...

    def _local(self, blob: str) -> Path:
        return self.folder / blob[:2] / blob


class FolderBlobs(Blobs):
    def has(self, blob: str) -> bool:
        return self._local(blob).exists()

    def copy(self, blob: str, destination: Path) -> None:
        with _our_fault():
            shutil.copyfile(self._local(blob), destination)

    def require_reachable(self) -> None:
        with _our_fault():
            self.folder.mkdir(parents=True, exist_ok=True)

    def _store(self, source: Path, blob: str) -> None:
        with _whole(self._local(blob)) as draft:
            shutil.copyfile(source, draft)


class RemoteBlobs(Blobs):
    """`folder` holds copies of what this machine has read."""

    def __init__(self, folder: Path, url: str, options: dict[str, Any]) -> None:
        import fsspec

        super().__init__(folder)
        self._remote, self._root = fsspec.url_to_fs(url.rstrip("/"), use_listings_cache=False, **options)

    def has(self, blob: str) -> bool:
        with _our_fault():
            return self._remote.isfile(f"{self._root}/{blob}")

    def copy(self, blob: str, destination: Path) -> None:
        with _our_fault():
            self._remote.get_file(f"{self._root}/{blob}", str(destination))
        if _digest(destination) != blob:
            raise PortalFault(f"The file store returned a damaged copy of {blob}.")

    def require_reachable(self) -> None:
        with _our_fault():
            if not self._remote.exists(self._root):
                self._remote.makedirs(self._root, exist_ok=True)

    def _store(self, source: Path, blob: str) -> None:
        self._remote.put_file(str(source), f"{self._root}/{blob}")


def open_blobs(settings: Settings) -> Blobs:
    if settings.blob_url is None:
        return FolderBlobs(settings.private_dir / "blobs")
    options = {
        "endpoint_url": settings.s3_endpoint,
        "key": settings.s3_access_key,
        "secret": settings.s3_secret_key and settings.s3_secret_key.get_secret_value(),
        "config_kwargs": {"connect_timeout": 5, "retries": {"max_attempts": 1}},
    }
    return RemoteBlobs(settings.private_dir / "blob-copies", settings.blob_url, options)
