"""Whether other hosts can reach a folder, and whether two hosts see the same one."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path
from typing import NamedTuple, TypedDict

from .._base import fs

MOUNTS = Path("/proc/self/mountinfo")
NFS_EXPORTS = Path("/var/lib/nfs/etab")
CONTAINER = Path("/run/systemd/container")

DISKS = ("bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs")
# These show every host the same number for a file. SMB and FUSE clients may make up their own.
SAME_INODES = (*DISKS, "ceph", "gpfs", "lustre", "nfs", "nfs4")


class Folder(TypedDict):
    """As one host sees it. Its path is no part of this, since each host may mount it elsewhere."""

    name: str
    is_local: bool
    exists: bool
    inode: int | None  # None if another host could see another number
    changed: int | None


class _Mount(NamedTuple):
    device: str
    source: Path  # the part of the file system that is mounted
    point: Path
    type: str


class Storage:
    """The host's mounts, as they are now."""

    def __init__(self) -> None:
        lines = [line.split() for line in fs.read_text(MOUNTS).splitlines()]
        self._mounts = [_Mount(each[2], _path(each[3]), _path(each[4]), each[each.index("-") + 1]) for each in lines]
        self._exports = [_path(line.split()[0]) for line in fs.read_text(NFS_EXPORTS).splitlines() if line.strip()]

    def describe(self, path: Path) -> Folder:
        real = path.resolve()
        with contextlib.suppress(OSError):
            status = real.stat()
            inode = status.st_ino if self._mount(real).type in SAME_INODES else None
            is_local = self._is_local(real)
            return Folder(name=real.name, is_local=is_local, exists=True, inode=inode, changed=status.st_ctime_ns)
        return Folder(name=real.name, is_local=False, exists=False, inode=None, changed=None)

    def _is_local(self, path: Path) -> bool:
        mount, top = self._mount(path), self._mount(Path("/"))
        device, place = self._place(path)
        if mount.type not in DISKS:
            return False
        if any(device == each[0] and place.is_relative_to(each[1]) for each in map(self._place, self._exports)):
            return False
        # What is mounted into a container from outside may be mounted into others too.
        return not CONTAINER.exists() or (device == top.device and place.is_relative_to(top.source))

    def _place(self, path: Path) -> tuple[str, Path]:
        """The same through every bind mount."""
        mount = self._mount(path)
        return mount.device, mount.source / path.relative_to(mount.point)

    def _mount(self, path: Path) -> _Mount:
        # Of two at one point, the later hides the earlier.
        above = [each for each in reversed(self._mounts) if path.is_relative_to(each.point)]
        return max(above, key=lambda each: len(each.point.parts), default=_Mount("", Path("/"), Path("/"), ""))


def may_be_same(ours: Folder, theirs: Folder) -> bool:
    """False only if something shows that they are two folders."""
    if not theirs["exists"]:  # its mount may be down
        return ours["name"] == theirs["name"] and not ours["is_local"]
    if None in (ours["inode"], theirs["inode"]):
        return ours["name"] == theirs["name"]
    # Two disks that were filled alike can give the same number. A network's client can show an old time.
    are_local = ours["is_local"] and theirs["is_local"]
    return ours["inode"] == theirs["inode"] and (ours["changed"] == theirs["changed"] or not are_local)


def _path(field: str) -> Path:
    return Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), field))
