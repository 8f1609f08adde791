"""The accounts that the collection runs services as. One that exists is used as it is, or refused."""

from __future__ import annotations

import grp
import pwd
from pathlib import Path

from .._base.commands import run
from .._base.errors import Refusal

GATEWAY = "vllm-gateway"
# The comment of an account that the roles create in a group which was there before it.
IN_OLDER_GROUP = "modelops.vllm in an older group"


def find(name: str) -> pwd.struct_passwd | None:
    try:
        return pwd.getpwnam(name)
    except KeyError:
        return None


def is_ours(name: str) -> bool:
    """Whether the service's account is as the role vllm_host creates it, or is still to be created."""
    account = find(name)
    if not account:
        return True
    home = Path(account.pw_dir)
    return account.pw_shell == "/usr/sbin/nologin" and home.name == "home" and home != Path("/home")


def was_created(name: str) -> bool:
    """Whether it exists, and is as the roles create it."""
    if not (account := find(name)):
        return False
    return (
        (account.pw_dir, account.pw_shell) == ("/nonexistent", "/usr/sbin/nologin")
        if name == GATEWAY
        else is_ours(name)
    )


def has_older_group(name: str) -> bool:
    account = find(name)
    return bool(account and account.pw_gecos == IN_OLDER_GROUP)


def delete(name: str) -> None:
    """userdel also deletes the group of the account's name, even one that was there before it."""
    group = group_of(name) if has_older_group(name) else None
    run(["userdel", name])
    if group and not group_of(name):
        run(["groupadd", "--gid", str(group.gr_gid), name])


def require_for_service(name: str) -> None:
    remedy = "Set vllm_host_user to a name that is free on this host, and the account is created."
    account, gateways = find(name), find(GATEWAY)
    if name == GATEWAY or (account and gateways and account.pw_uid == gateways.pw_uid):
        raise Refusal(f"The account {name} is the gateway's, so the engine could change the routes.", remedy)
    _require_usable(name, remedy)


def require_for_gateway() -> None:
    _require_usable(GATEWAY, f"Give it another name, since the gateway runs as {GATEWAY}.")


def group_of(name: str) -> grp.struct_group | None:
    """The group of the same name. useradd would pass over it, and put the account in the shared group `users`."""
    try:
        return grp.getgrnam(name)
    except KeyError:
        return None


def _require_usable(name: str, remedy: str) -> None:
    account, group = find(name), group_of(name)
    if account and 0 in (account.pw_uid, account.pw_gid):
        raise Refusal(f"The account {name} has root's user or group id, and no service runs with that.", remedy)
    if not account and group and _is_in_use(group):
        raise Refusal(f"This host has a group {name} for other accounts, whose rights a new one would get.", remedy)


def _is_in_use(group: grp.struct_group) -> bool:
    return not group.gr_gid or bool(group.gr_mem) or any(each.pw_gid == group.gr_gid for each in pwd.getpwall())
