"""Running other programs."""

from __future__ import annotations

import os
import pwd
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .errors import Refusal


class TimedOut(Refusal):
    pass


def run(argv: Sequence[str | Path], *, remedy: str = "", timeout: float | None = None, **options: Any) -> str:
    """The program's output, or a Refusal that holds the end of what it said."""
    done = attempt(argv, remedy=remedy, timeout=timeout, **options)
    if done.returncode:
        raise failure(done, remedy)
    return done.stdout


def attempt(
    argv: Sequence[str | Path], *, remedy: str = "", timeout: float | None = None, **options: Any
) -> subprocess.CompletedProcess[str]:
    """For a program whose output counts even if it fails."""
    try:
        return subprocess.run(
            argv,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
            **options,
        )
    except subprocess.TimeoutExpired as error:
        raise TimedOut(f"{Path(argv[0]).name} did not finish in {timeout:.4g} s.", remedy) from error
    except OSError as error:
        raise Refusal(f"{argv[0]} could not be run: {error.strerror}.", remedy) from error


def failure(done: subprocess.CompletedProcess[str], remedy: str) -> Refusal:
    said = (done.stderr.strip() or done.stdout.strip())[-1500:]
    return Refusal(f"{Path(done.args[0]).name} exited with status {done.returncode}: {said}\n", remedy)


def as_user(name: str | None, workdir: str) -> dict[str, Any]:
    """Options for `run` that drop from root to the named account, which is given `workdir`."""
    if not name or os.geteuid() != 0:
        return {"cwd": workdir}
    try:
        account = pwd.getpwnam(name)
    except KeyError as error:
        raise Refusal(f"There is no account '{name}'.", "Create it, or name another.") from error
    os.chown(workdir, account.pw_uid, account.pw_gid)
    groups = os.getgrouplist(name, account.pw_gid)
    return {"cwd": workdir, "user": account.pw_uid, "group": account.pw_gid, "extra_groups": groups}
