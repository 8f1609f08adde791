"""systemctl, the journal, and the quoting of unit files."""

from __future__ import annotations

import subprocess
import sys
import syslog
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._commands import run
from . import paths


def is_running() -> bool:
    return Path("/run/systemd/system").is_dir()


def systemctl(verb: str, *arguments: str) -> str:
    return run(["systemctl", verb, *arguments], remedy="See `journalctl -e` on the host.")


def show(unit: str, *properties: str) -> dict[str, str]:
    lines = systemctl("show", unit, f"--property={','.join(properties)}").splitlines()
    return dict(line.split("=", 1) for line in lines)


def is_active(unit: str) -> bool:
    return show(unit, "ActiveState")["ActiveState"] == "active"


def invocation(unit: str) -> str:
    """Names one run of a unit. It changes at each restart."""
    return show(unit, "InvocationID")["InvocationID"]


def started_at(unit: str) -> float:
    """When its main process began, in seconds since 1970."""
    since_boot = int(show(unit, "ExecMainStartTimestampMonotonic")["ExecMainStartTimestampMonotonic"]) / 1e6
    return time.time() - time.monotonic() + since_boot


def boot_link(unit: str, target: str = "multi-user.target") -> Path:
    """The link that makes a unit start at boot."""
    return paths.UNITS / f"{target}.wants" / unit


def stop(units: Iterable[str]) -> None:
    """Stops them together and clears their start limits. Units that systemd does not know are passed over."""
    known = [unit for unit in units if show(unit, "LoadState")["LoadState"] != "not-found" or is_active(unit)]
    if known:
        systemctl("stop", *known)
        # Fails for a unit that stopped cleanly and was unloaded, which has nothing to reset.
        subprocess.run(["systemctl", "reset-failed", *known], capture_output=True, check=False)


def journal(invocation: str, last: int | None = None) -> Iterator[str]:
    """What one run of a unit printed, a line at a time."""
    argv = ["journalctl", f"_SYSTEMD_INVOCATION_ID={invocation}", "--output=cat", "--all", f"--lines={last or 'all'}"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, encoding="utf-8", errors="replace") as reader:
        yield from reader.stdout or ()


def log(text: str, priority: int = syslog.LOG_INFO) -> None:
    """For a program that runs in a unit, whose output the journal reads."""
    sys.stdout.writelines(f"<{priority}>{line}\n" for line in text.splitlines())
    sys.stdout.flush()


def quote(text: str) -> str:
    """One word of a unit file, such as an Environment= assignment, that systemd reads back as `text`."""
    return '"' + "".join(map(_escaped, text)) + '"'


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
