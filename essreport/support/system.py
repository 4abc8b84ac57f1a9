"""What depends on the operating system: home folders, and advice that fits it."""

import os
import platform
import sys
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. `Path.expanduser` would raise for a file named ~draft."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def system() -> str:
    """`windows`, `macos`, `debian` or `fedora`, each with its relatives; or `other`."""
    if known := {"win32": "windows", "darwin": "macos"}.get(sys.platform):
        return known
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return "other"
    relatives = f"{release['ID']} {release.get('ID_LIKE', '')}".split()
    return next((name for name in ("debian", "fedora") if name in relatives), "other")


def advice(other: str, **by_system: str) -> str:
    return by_system.get(system(), other)
