# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: rollout
type: stdout
short_description: Show a rollout's plan, phases and table, and little else
description:
  - For the collection's own tasks it shows the plan, a line for each phase with its time, and the table.
  - Progress is shown in place on a terminal, and at most once a minute in a pipe.
  - Failed tasks, warnings and diffs are always shown. A failed run ends with its cause and the next command to type.
  - Your own tasks, such as hooks, look as they do under the default callback. With C(-v), everything does.
version_added: 0.5.0
author:
  - modelops.vllm maintainers (@modelops)
requirements:
  - C(stdout_callback = modelops.vllm.rollout) in C(ansible.cfg), as in the one that comes with the collection
extends_documentation_fragment:
  - ansible.builtin.default_callback
  - ansible.builtin.result_format_callback
"""

import contextlib
import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.callback.default import CallbackModule as Default

from ..module_utils._base.bounded import abridged
from ..module_utils._base.progress import duration
from ..plugin_utils._report.channel import Listener
from ..plugin_utils._report.console import Console, Tone
from ..plugin_utils._variables import COLLECTION

TICK = 0.25
# A task's phase, by its step of the rollout, its module, or the file that it is in.
STEPS = {"start": "start", "start_trial": "start", "commit": "commit", "restore": "roll back", "put_back": "put back"}
STEPS |= {"start_build": "start", "prepare_quality": "baseline", "evaluate": "quality"}
MODULES = {
    "vllm_smoke": "smoke",
    "vllm_quality": "quality",
    "vllm_bench": "bench",
    "vllm_prune": "prune",
    "vllm_uninstall": "uninstall",
}
FILES = {
    r"vllm_pivot/tasks/fit": "fit",
    r"vllm_host/tasks/(main|tools)": "host",
    r"vllm_engine/": "engine",
    r"vllm_model/": "model",
    r"vllm_service/tasks/main": "units",
    r"vllm_gateway/tasks/(main|preflight|configure|run|install)": "gateway",
}


class CallbackModule(Default):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "modelops.vllm.rollout"

    def __init__(self) -> None:
        super().__init__()
        is_terminal = sys.stdout.isatty()
        self._console = Console(
            self._write, time.monotonic, shutil.get_terminal_size().columns if is_terminal else None
        )
        if is_terminal and os.environ.get("TERM") != "dumb":
            self._console.show_in_place = self._show_in_place
        self._lock, self._began, self._ended = threading.RLock(), time.monotonic(), threading.Event()
        self._is_showing_progress = self._has_shown_others = self._is_rollout = False
        self._listener = None if self._display.verbosity else Listener()
        if self._listener:
            threading.Thread(target=self._keep_up, daemon=True).start()

    def v2_playbook_on_play_start(self, play: Any) -> None:
        with self._turn():
            self._console.flush()
            self._console.is_host_by_host = "host_pinned" in play.strategy and not _is_one_host(play.hosts)
            if self._is_ours(play):
                self._play = play
            else:
                self._has_shown_others = True
                super().v2_playbook_on_play_start(play)

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        with self._turn():
            if self._is_ours(task):
                self._last_task_name = None
            else:
                super().v2_playbook_on_task_start(task, is_conditional)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        with self._turn():
            if not self._is_ours(task):
                self._console.enter(host.name, "")
                super().v2_runner_on_start(host, task)
            elif (
                "packages.yml" not in task.get_path() and not task.implicit
            ):  # the host and the gateway share that file
                self._is_rollout |= task.action.endswith("vllm_rollout")
                self._console.enter(host.name, _phase(task))

    def v2_runner_on_ok(self, result: Any) -> None:
        with self._turn():
            if not self._is_ours(result.task):
                super().v2_runner_on_ok(result)
                return
            self._handle_warnings(result.result)
            self._console.result(result.host.name, has_failed=False)
            if result.task.action.endswith("debug") and "msg" in result.result:
                self._console.say(f"  {result.host.name}: {result.result['msg']}")
            elif result.result.get("changed") and not self._is_rollout:
                self._console.say(f"  {result.host.name}: changed in {_title(result.task)}")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        with self._turn():
            if self._is_ours(result.task):
                self._failure(result, "failed, and the run goes on," if ignore_errors else "FAILED")
            else:
                super().v2_runner_on_failed(result, ignore_errors)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        with self._turn():
            if self._is_ours(result.task):
                self._failure(result, "could not connect")
            else:
                super().v2_runner_on_unreachable(result)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self._only_for_others("v2_runner_item_on_ok", result, result.task)

    def v2_runner_item_on_failed(self, result: Any) -> None:
        self._only_for_others("v2_runner_item_on_failed", result, result.task)

    def v2_runner_item_on_skipped(self, result: Any) -> None:
        self._only_for_others("v2_runner_item_on_skipped", result, result.task)

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._only_for_others("v2_runner_on_skipped", result, result.task)

    def v2_playbook_on_include(self, included_file: Any) -> None:
        self._only_for_others("v2_playbook_on_include", included_file, included_file._task)

    def v2_playbook_on_no_hosts_matched(self) -> None:
        """Most rollouts have a play without hosts."""
        if not (self._is_rollout and self._is_ours(self._play)):
            super().v2_playbook_on_no_hosts_matched()

    def v2_on_file_diff(self, result: Any) -> None:
        with self._turn():
            super().v2_on_file_diff(result)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        with self._turn():
            self._ended.set()
            self._console.flush()
            if self._has_shown_others or not self._listener:
                super().v2_playbook_on_stats(stats)
            if self._listener:
                has_failed = any([*stats.failures.values(), *stats.dark.values()])
                if self._console.ending:
                    self._console.say(self._console.ending, "bad")
                last = f"{'FAILED after' if has_failed else 'Done in'} {duration(time.monotonic() - self._began)}."
                self._console.say(last, "bad" if has_failed else "good")
                self._console.ending = ""

    def v2_playbook_on_start(self, playbook: Any) -> None:
        self._ended.clear()
        super().v2_playbook_on_start(playbook)

    def _failure(self, result: Any, what: str) -> None:
        self._handle_warnings(result.result)
        self._console.result(result.host.name, has_failed=True)
        if result.task.args.get("step") == "fail" and self._console.ending:
            return  # the ending says it
        items = [each for each in result.result.get("results", []) if each.get("failed") or each.get("unreachable")]
        for each in items or [result.result]:
            texts = (str(each.get(key) or "").strip() for key in ("censored", "msg", "stderr", "module_stderr"))
            message = "\n".join(filter(None, texts))
            # The table will have a failed check in full.
            shown = abridged(message.partition("\n")[0], 300) if self._is_rollout and "checks" in each else message
            self._console.say(f"  {self.host_label(result)}: {what} in {_title(result.task)}: {shown}", "bad")

    def _only_for_others(self, event: str, argument: Any, task: Any) -> None:
        with self._turn():
            if not self._is_ours(task):
                getattr(super(), event)(argument)
            elif event.startswith("v2_runner_item"):
                self._handle_warnings(argument.result)

    def _is_ours(self, thing: Any) -> bool:
        """A play or a task. The check of a role's arguments is in no file."""
        role = getattr(thing, "_role", None)
        path = role._role_path if role and getattr(thing, "implicit", False) else thing.get_path().rpartition(":")[0]
        return bool(self._listener) and _is_in_collection(path or (role._role_path if role else ""))

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """What the actions have said comes first, and no line of progress is left in the way."""
        with self._lock:
            self._show_in_place("")
            for message in self._listener.messages() if self._listener else ():
                self._console.take(message)
            yield

    def _keep_up(self) -> None:
        with contextlib.suppress(OSError):  # Ansible removes its folder when it exits
            while True:
                time.sleep(TICK)
                with self._turn():
                    if not self._ended.is_set():
                        self._console.tick()

    def _write(self, text: str, tone: Tone) -> None:
        colours = {"good": constants.COLOR_OK, "bad": constants.COLOR_ERROR}
        self._display.display(text, color=colours.get(tone))

    def _show_in_place(self, line: str) -> None:
        if line or self._is_showing_progress:
            # Past Ansible's display, which would log it, and past Python's buffer, whose lock a fork could inherit.
            os.write(sys.stdout.fileno(), f"\x1b[K{line}\r".encode(errors="replace"))
        self._is_showing_progress = bool(line)


@cache
def _is_in_collection(path: str) -> bool:
    return bool(path) and any(Path(path).resolve().is_relative_to(COLLECTION / each) for each in ("roles", "playbooks"))


def _is_one_host(hosts: Any) -> bool:
    return isinstance(hosts, list) and len(hosts) == 1


def _phase(task: Any) -> str:
    module = task.action.rpartition(".")[2]
    if module == "vllm_rollout":
        return STEPS.get(task.args.get("step"), "")
    if task.args.get("brief"):
        return "smoke again"
    return MODULES.get(module) or next((phase for file, phase in FILES.items() if re.search(file, task.get_path())), "")


def _title(task: Any) -> str:
    return repr(task.get_name(include_role_fqcn=False).rpartition(" : ")[2])
