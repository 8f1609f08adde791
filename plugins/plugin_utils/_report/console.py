"""A run as an operator sees it: a line for each phase, progress while one lasts, and a failure's cause last."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from ...module_utils._base.progress import duration, some
from .channel import Message

Tone = Literal["plain", "good", "bad"]
# In a pipe. The first line comes sooner, to show that something is happening.
PROGRESS_EVERY, FIRST_PROGRESS_AFTER = 60, 15


def printable(line: str) -> str:
    """A model's reply, or a client's text in a server's log, must not steer the terminal."""
    return "".join(each if each.isprintable() else " " for each in line)


@dataclass
class Spell:
    """One host's time in one phase."""

    phase: str
    began: float
    seconds: float = 0
    has_run: bool = False  # not every task of it was skipped
    has_failed: bool = False
    progress: str = ""


@dataclass
class Console:
    write: Callable[[str, Tone], None]
    now: Callable[[], float]
    width: int | None = None  # of a terminal. A pipe has none.
    show_in_place: Callable[[str], None] | None = None
    is_host_by_host: bool = False  # several hosts go at their own pace, so each gets one line for all its phases
    ending: str = ""
    _current: dict[str, Spell] = field(default_factory=dict)
    _finished: dict[str, list[Spell]] = field(default_factory=dict)
    _notes: set[str] = field(default_factory=set)
    _progress_due: float = 0

    def enter(self, host: str, phase: str) -> None:
        """An empty phase is the bookkeeping between two."""
        if (spell := self._current.get(host)) and spell.phase == phase:
            return
        if spell:
            del self._current[host]
            spell.seconds = self.now() - spell.began
            self._finished.setdefault(host, []).extend([spell] if spell.has_run else [])
        if phase:
            self._current[host] = Spell(phase, self.now())
        self._show_finished()

    def result(self, host: str, *, has_failed: bool) -> None:
        if spell := self._current.get(host):
            spell.has_run = True
            spell.has_failed |= has_failed

    def flush(self) -> None:
        for host in list(self._current):
            self.enter(host, "")
        self._show_finished(is_over=True)

    def take(self, message: Message) -> None:
        if message.kind == "phase":
            self.result(message.host, has_failed=False)
            self.enter(message.host, message.text)
        elif message.kind == "progress":
            self._current.setdefault(message.host, Spell("", self.now())).progress = message.text
        elif message.kind == "ending":
            self.ending = message.text
        elif message.kind == "block":
            self.flush()
            columns = set(message.text.splitlines()) - set(message.narrow.splitlines())
            is_too_wide = message.narrow and self.width and max(map(len, columns), default=0) > self.width
            self.say(f"\n{message.narrow if is_too_wide else message.text}\n")
        elif message.text not in self._notes:  # every host of a fleet announces the same switch
            self._notes.add(message.text)
            self.say(message.text)

    def tick(self) -> None:
        """Shows how the host stands that has been at its phase the longest."""
        if not self._current:
            return
        host, spell = min(self._current.items(), key=lambda item: (not item[1].progress, item[1].began))
        others = f" and {len(self._current) - 1} more" if len(self._current) > 1 else ""
        lasted = self.now() - spell.began
        line = f"  {host}{others}: {spell.progress or spell.phase} ({duration(lasted)})"
        if self.show_in_place and self.width:
            self.show_in_place(line[: self.width - 1])
        elif lasted >= FIRST_PROGRESS_AFTER and self.now() >= self._progress_due:
            self._progress_due = self.now() + PROGRESS_EVERY
            self.say(line)

    def say(self, text: str, tone: Tone = "plain") -> None:
        lines = map(printable, text.split("\n"))
        self.write("\n".join(piece for line in lines for piece in self._wrapped(line)) + "\n", tone)

    def _wrapped(self, line: str) -> list[str]:
        """A command stays on one line, so that it can be copied."""
        if not self.width or len(line) <= self.width or "ansible-playbook " in line:
            return [line]
        return textwrap.wrap(line, self.width, subsequent_indent="    ", break_on_hyphens=False)

    def _show_finished(self, *, is_over: bool = False) -> None:
        if self.is_host_by_host:
            for host, spells in list(self._finished.items()):
                if spells and (is_over or spells[-1].phase in ("commit", "roll back")):
                    times = (
                        f"{each.phase} {'FAILED after ' * each.has_failed}{duration(each.seconds)}" for each in spells
                    )
                    self.say(
                        f"  {host}: {', '.join(times)}", "bad" if any(each.has_failed for each in spells) else "good"
                    )
                    del self._finished[host]
            return
        busy = {each.phase for each in self._current.values()}
        lines: dict[tuple[str, bool], dict[str, float]] = {}
        for host, spells in self._finished.items():
            for each in (each for each in spells if each.phase not in busy):
                lines.setdefault((each.phase, each.has_failed), {})[host] = each.seconds
            spells[:] = [each for each in spells if each.phase in busy]
        for (phase, has_failed), seconds in lines.items():
            if phase:
                state, longest = "FAILED" if has_failed else "ok", duration(max(seconds.values()))
                self.say(
                    f"  {phase:<12}{state:<7}{longest:>6}  {some(list(seconds), 3)}", "bad" if has_failed else "good"
                )
