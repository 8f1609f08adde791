"""Who can read a file. An ACL can name an account for each host that shares it, where a group could name only one."""

from __future__ import annotations

import contextlib
import errno
import os
import pwd
import stat
import struct
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..._base.errors import Refusal

# The kernel's form of an ACL, from linux/posix_acl_xattr.h. Hosts need not have setfacl.
ATTRIBUTE, VERSION, ENTRY = "system.posix_acl_access", struct.pack("<I", 2), struct.Struct("<HHI")
NOBODY = 0xFFFFFFFF
USER, NAMED_GROUP = 2, 8
OWNER, GROUP, MASK, OTHERS = (1, NOBODY), (4, NOBODY), (16, NOBODY), (32, NOBODY)
READ = 4
SHARE_A_GROUP = (
    "Put the service account of every host in one group with the same id, give the weights' folders and files that "
    "group, and set the folders' setgid bit."
)

Acl = dict[tuple[int, int], int]


class Account(NamedTuple):
    uid: int
    groups: list[int]


def accounts(names: Iterable[str]) -> list[Account]:
    """Those that exist."""
    found = []
    for name in sorted(set(names)):
        try:
            entry = pwd.getpwnam(name)
        except KeyError:
            continue
        found.append(Account(entry.pw_uid, os.getgrouplist(name, entry.pw_gid)))
    return found


def is_open(path: Path) -> bool:
    return bool(path.stat().st_mode & stat.S_IROTH)


def can_read(path: Path, account: Account) -> bool:
    status, acl = path.stat(), _acl(path)
    if account.uid in (0, status.st_uid):
        return True
    through_groups = [acl.get((NAMED_GROUP, gid), 0) for gid in account.groups]
    through_groups += [acl[GROUP]] if status.st_gid in account.groups else []
    rights = [acl[USER, account.uid]] if (USER, account.uid) in acl else through_groups
    return is_open(path) or any(each & acl.get(MASK, READ) & READ for each in rights)


def restrict(path: Path, readers: Sequence[Account], guests: Collection[int] = ()) -> None:
    """Shuts out all but `readers`, and takes nothing more from a file that is shut. `guests` need an ACL."""
    status, folder, acl = path.stat(), path.parent.stat(), _acl(path)
    if is_open(path):
        # A folder's setgid bit is how an operator shares it with a group.
        is_shared = folder.st_mode & stat.S_ISGID and folder.st_gid == status.st_gid
        acl.update({GROUP: READ if is_shared else 0, OTHERS: 0})
    for uid in {*(reader.uid for reader in readers), *guests} - {0, status.st_uid}:
        acl.update({(USER, uid): READ, MASK: acl.get(MASK, 0) | READ})
    try:
        _store(path, acl)
    except OSError as error:
        if error.errno != errno.EOPNOTSUPP:
            raise
        _restrict_by_group(path, readers, acl[GROUP])
    if is_open(path):
        raise Refusal(f"The storage of {path} lets every account read it.", "Mount it with modes that shut them out.")


def revoke(path: Path, readers: Sequence[Account]) -> None:
    """Undoes what `restrict` gave them. Without ACLs, that was the file's group."""
    acl = _acl(path)
    if given := {(USER, each.uid) for each in readers} & set(acl):
        _store(path, {entry: rights for entry, rights in acl.items() if entry not in given})
    elif any(each.groups[:1] == [path.stat().st_gid] for each in readers):
        path.chmod(0o600)


def shut_memory(folder: Path) -> None:
    """A remembered answer holds a model's config, which may be gated. Version 0.4.0 let everyone read them."""
    for path in folder.glob("[0-9a-f]" * 64 + ".json"):
        with contextlib.suppress(OSError):
            if is_open(path):
                path.chmod(0o600)


def _restrict_by_group(path: Path, readers: Sequence[Account], group_rights: int) -> None:
    status = path.stat()
    if others := [reader for reader in readers if reader.uid not in (0, status.st_uid)]:
        common = [gid for gid in (status.st_gid, *others[0].groups) if all(gid in each.groups for each in others)]
        cause = f"The storage of {path} has no ACLs, and no group could be given to it that all its readers are in."
        if not common:
            raise Refusal(cause, SHARE_A_GROUP)
        try:
            os.chown(path, -1, common[0])
        except PermissionError as error:
            raise Refusal(cause, SHARE_A_GROUP) from error
    path.chmod(0o640 if others or group_rights else 0o600)


def _store(path: Path, acl: Acl) -> None:
    os.setxattr(path, ATTRIBUTE, VERSION + b"".join(ENTRY.pack(tag, acl[tag, who], who) for tag, who in sorted(acl)))


def _acl(path: Path) -> Acl:
    try:
        stored = os.getxattr(path, ATTRIBUTE)
    except OSError as error:
        if error.errno not in (errno.ENODATA, errno.EOPNOTSUPP):
            raise
        mode = path.stat().st_mode
        return {OWNER: mode >> 6 & 7, GROUP: mode >> 3 & 7, OTHERS: mode & 7}
    return {(tag, who): rights for tag, rights, who in ENTRY.iter_unpack(stored[len(VERSION) :])}
