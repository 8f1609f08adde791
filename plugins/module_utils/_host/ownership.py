"""Tells the collection's units and folders from someone else's of the same name, which it must not change."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from .._base import fs
from .._base.errors import Refusal
from . import paths

UNIT_MARK = "# Managed by modelops.vllm."
TOOLS_MARK = "# The tools environment, in which the collection's modules run on a host."
# The rest of systemd's search path. A file in paths.UNITS hides a unit in any of these.
OTHER_UNIT_FOLDERS = (
    "/run/systemd/transient",
    "/run/systemd/generator.early",
    "/etc/systemd/system.attached",
    "/run/systemd/system",
    "/run/systemd/system.attached",
    "/run/systemd/generator",
    "/usr/local/lib/systemd/system",
    "/usr/lib/systemd/system",
    "/run/systemd/generator.late",
)
HAPROXY = Path("/usr/sbin/haproxy")
HAPROXY_UNIT = Path("/usr/lib/systemd/system/haproxy.service")


def foreign_unit(name: str) -> Path | None:
    """The file of a unit of this name that the collection did not write. A mask and an alias are such files."""
    files = (Path(folder, name) for folder in (paths.UNITS, *OTHER_UNIT_FOLDERS))
    path = next(filter(os.path.lexists, files), None)
    is_ours = path == paths.UNITS / name and not path.is_symlink() and UNIT_MARK in fs.read_text(path).splitlines()
    return None if is_ours else path


def require_units(names: Iterable[str]) -> None:
    found = [path for path in map(foreign_unit, names) if path]
    if masked := [path.name for path in found if path.resolve() == Path(os.devnull)]:
        raise Refusal(f"The collection needs {', '.join(masked)}, which is masked.", "Undo it with `systemctl unmask`.")
    if found:
        raise Refusal(
            f"The collection did not write {', '.join(map(str, found))}, and needs that name for a unit of its own.",
            "Stop and disable your unit, give its file another name, and run `systemctl daemon-reload`.",
        )


def require_tools(folder: Path) -> None:
    if not os.path.lexists(folder) or fs.read_text(folder / "requirements.txt").startswith(TOOLS_MARK):
        return
    # An install that was interrupted may have left just this.
    if folder.stat().st_mode & 0o777 != 0o755 or any(folder.iterdir()):
        raise Refusal(
            f"The collection did not create {folder}, and would install its tools there.",
            "Set vllm_host_dir to a folder of the collection's own, or move that one away.",
        )


def require_room_for_haproxy() -> None:
    """For a host without the package. HAProxy's own instructions for a build put a unit where the package has its."""
    if HAPROXY_UNIT.exists():
        raise Refusal(
            f"The gateway needs the package haproxy, which would overwrite {HAPROXY_UNIT}.",
            f"Move that file to {paths.UNITS}, and run `systemctl reenable haproxy` if it starts at boot.",
        )
