"""systemctl, the journal, and the quoting of unit files."""

from __future__ import annotations

import contextlib
import re
import subprocess
import sys
import syslog
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._base.commands import run
from .._base.errors import Refusal
from . import ownership, paths, processes

# Under SELinux, systemd cannot start a program in most folders, such as /data or /srv. One that it can start may.
LAUNCHER = "/usr/bin/env"


class Systemd:
    def systemctl(self, verb: str, *arguments: str) -> str:
        return run(["systemctl", verb, *arguments], remedy="See `journalctl -e` on the host.")

    def journal(self, invocation: str, last: int | None = None, within: float | None = None) -> Iterator[str]:
        """What one run of a unit printed, a line at a time: all, the `last` lines, or those `within` some seconds."""
        argv = ["journalctl", f"_SYSTEMD_INVOCATION_ID={invocation}", "--output=cat", "--all", "--quiet"]
        argv += [f"--lines={last or 'all'}", *([f"--since=-{within:.0f}s"] if within else [])]
        with subprocess.Popen(argv, stdout=subprocess.PIPE, encoding="utf-8", errors="replace") as reader:
            yield from reader.stdout or ()

    def unit_log(self, pattern: str, last: int, *, is_stamped: bool = False) -> list[str]:
        """What the units with such a name printed in all their runs, also if they have been deleted since."""
        argv = ["journalctl", f"--unit={pattern}", f"--lines={last}", "--all", "--quiet", "--no-hostname", "--utc"]
        with contextlib.suppress(Refusal):  # it fails if no unit has ever had such a name
            return run([*argv, f"--output={'short-iso' if is_stamped else 'cat'}"]).splitlines()
        return []

    def sync_journal(self) -> None:
        with contextlib.suppress(Refusal):  # the last lines may then be missing
            run(["journalctl", "--sync"], timeout=10)

    def log(self, text: str, priority: int = syslog.LOG_INFO) -> None:
        """For a program that runs in a unit, whose output the journal reads."""
        sys.stdout.writelines(f"<{priority}>{line}\n" for line in text.splitlines())
        sys.stdout.flush()

    def pids(self, unit: str) -> list[int]:
        return processes.of_unit(unit)

    def is_foreign(self, unit: str) -> bool:
        """Whether someone else's unit has this name."""
        return ownership.foreign_unit(unit) is not None

    def require_own(self, units: Iterable[str]) -> None:
        ownership.require_units(units)

    def show(self, unit: str, *properties: str) -> dict[str, str]:
        lines = self.systemctl("show", unit, f"--property={','.join(properties)}").splitlines()
        return dict(line.split("=", 1) for line in lines)

    def state(self, unit: str) -> str:
        return self.show(unit, "ActiveState")["ActiveState"]

    def is_active(self, unit: str) -> bool:
        return self.state(unit) == "active"

    def invocation(self, unit: str) -> str:
        """Names one run of a unit. It changes at each restart."""
        return self.show(unit, "InvocationID")["InvocationID"]

    def is_running_as(self, unit: str, invocation: str) -> bool:
        return self.show(unit, "ActiveState", "InvocationID") == {"ActiveState": "active", "InvocationID": invocation}

    def started_at(self, unit: str) -> float:
        """When its main process began, on the monotonic clock."""
        return int(self.show(unit, "ExecMainStartTimestampMonotonic")["ExecMainStartTimestampMonotonic"]) / 1e6

    def signal(self, unit: str, name: str) -> None:
        """To all its processes, if it has any."""
        with contextlib.suppress(Refusal):
            self.systemctl("kill", f"--signal={name}", unit)

    def stop(self, units: Iterable[str]) -> None:
        """Stops them together and clears their start limits. Units that systemd does not know are passed over."""
        states = {unit: self.show(unit, "LoadState", "ActiveState") for unit in units}
        if known := [
            unit for unit, it in states.items() if it["LoadState"] != "not-found" or it["ActiveState"] == "active"
        ]:
            self.systemctl("stop", *known)
            with contextlib.suppress(Refusal):  # a unit that stopped cleanly and was unloaded has nothing to reset
                self.systemctl("reset-failed", *known)


def is_running() -> bool:
    return Path("/run/systemd/system").is_dir()


def boot_link(unit: str, target: str = "multi-user.target") -> Path:
    """The link that makes a unit start at boot."""
    return paths.UNITS / f"{target}.wants" / unit


def quote(text: str) -> str:
    """One word of a unit file, such as an Environment= assignment, that systemd reads back as `text`."""
    return '"' + "".join(map(_escaped, text)) + '"'


def quote_paths(paths: Iterable[Path | str]) -> str:
    """For a setting that lists paths."""
    return " ".join(each if re.fullmatch(r"[\w@+./-]+", each) else quote(each) for each in map(str, paths))


def quote_argument(text: str) -> str:
    """The same for an argument in ExecStart=, where systemd also expands $VARIABLES."""
    return quote(text.replace("$", "$$"))


def fits_environment(text: str) -> bool:
    """systemd drops, with only a warning, a variable that holds one of Unicode's non-characters."""
    return not any(0xFDD0 <= ord(each) <= 0xFDEF or ord(each) & 0xFFFE == 0xFFFE for each in text)


def _escaped(character: str) -> str:
    if character in '"\\':
        return "\\" + character
    if character == "%":
        return "%%"
    if character.isprintable():
        return character
    return "".join(f"\\x{byte:02x}" for byte in character.encode())
