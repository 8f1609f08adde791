"""Runs a module's long work in a process that outlives the SSH connection, and answers polls about it.

The module's action plugin repeats its call, with one cursor, until it gets a result. The worker is a fork, so
a token reaches it without a file or an argument list. Work that is run twice must come to the same end.
"""

from __future__ import annotations

import contextlib
import os
import stat
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._base import events, fs
from .._base.errors import Refusal
from .._base.events import Cursor, Event, Phase
from .._base.progress import Report, silent
from . import paths, priority

Work = Callable[[Report], dict[str, Any]]

# Each poll starts the module anew, which takes the better part of a second from the work.
SHORTEST_POLL, LONGEST_POLL = 10, 30
LAUNCHES = 3


def follow(subject: Any, cursor: Cursor | None, phase: Phase, work: Work, *, gently: bool = True) -> dict[str, Any]:
    """The result of `work`, or a cursor and an event. Only one worker at a time runs for a subject."""
    if not cursor:
        return work(silent)
    folder = _folder()
    lock = folder / f"{fs.fingerprint(subject)[:16]}.lock"
    progress, state_file = lock.with_suffix(".txt"), folder / f"{fs.fingerprint(cursor.ticket)[:16]}.json"
    began = time.monotonic()
    state = fs.read_json(state_file) or {"began": began, "launches": 0}
    # Lines come often at first, and then seldom enough for the log of a download that takes hours.
    deadline = began + min(LONGEST_POLL, max(SHORTEST_POLL, (began - state["began"]) / 4))
    if not state_file.exists():
        fs.write_json(state_file, state)
    while time.monotonic() < deadline:
        descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            is_idle = fs.try_lock(descriptor)
            state = fs.read_json(state_file)
            if "result" in state or "refusal" in state or (is_idle and state["launches"] >= LAUNCHES):
                state_file.unlink()
                return _outcome(state)
            if is_idle:
                progress.unlink(missing_ok=True)
                fs.write_json(state_file, {**state, "launches": state["launches"] + 1})
                _launch(work, _Reporter(progress, gently), state_file)
        finally:
            os.close(descriptor)  # the worker's copy keeps the lock
        time.sleep(0.02)
    line = fs.read_text(progress)
    return events.running(cursor, [Event(phase, line, round(time.monotonic() - state["began"], 1))] if line else [])


def _outcome(state: dict[str, Any]) -> dict[str, Any]:
    if "refusal" in state:
        raise Refusal(*state["refusal"])
    if "result" not in state:
        raise Refusal(f"The work on the host was killed {LAUNCHES} times.", "Look for the cause in its journal.")
    return dict(state["result"])


def _folder() -> Path:
    is_root = os.geteuid() == 0 and os.access(paths.RUNTIME.parent, os.W_OK)
    folder = paths.RUNTIME / "work" if is_root else Path(tempfile.gettempdir(), f"modelops-vllm-{os.geteuid()}")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.geteuid() or not stat.S_ISDIR(status.st_mode) or status.st_mode & 0o077:
        raise Refusal(f"{folder} is not a private folder of this account.", "Remove it, or set TMPDIR.")
    return folder


class _Reporter:
    def __init__(self, path: Path, gently: bool) -> None:
        self._path, self._must_yield = path, gently

    def __call__(self, line: str) -> None:
        if self._must_yield:
            self._must_yield = False
            priority.give_way()
        with contextlib.suppress(OSError):
            fs.write(self._path, line)


def _launch(work: Work, report: Report, state_file: Path) -> None:
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if os.fork() == 0:
            os.chdir("/")
            # Ansible waits for as long as anything holds the module's output open.
            nowhere = os.open(os.devnull, os.O_RDWR)
            for stream in range(3):
                os.dup2(nowhere, stream)
            fs.write_json(state_file, {"began": 0, **_attempt(work, report)})
    finally:
        os._exit(0)


def _attempt(work: Work, report: Report) -> dict[str, Any]:
    try:
        return {"result": work(report)}
    except Refusal as error:
        refusal = error
    except OSError as error:
        refusal = Refusal.from_os_error(error)
    except Exception:
        refusal = Refusal(traceback.format_exc(), "This is a fault in the collection.")
    return {"refusal": [refusal.cause, refusal.remedy]}
