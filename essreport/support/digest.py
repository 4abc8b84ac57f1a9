"""SHA-256 digests, for provenance and for telling whether something has changed."""

import hashlib
import json
from pathlib import Path


def sha256_of(path: Path) -> str:
    """A file's digest; for a folder, the digest of its files' relative names and digests."""
    if not path.is_dir():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    files = sorted((file.relative_to(path).as_posix(), file) for file in path.rglob("*") if file.is_file())
    listing = "".join(f"{sha256_of(file)}  {name}\n" for name, file in files)
    return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()


def digest_if_any(path: Path) -> str | None:
    try:
        return sha256_of(path) if path.is_file() else None
    except OSError:
        return None


def digest_of(value: object) -> str:
    """That of bytes, or of anything else as JSON."""
    content = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True, default=repr).encode()
    return hashlib.sha256(content).hexdigest()
