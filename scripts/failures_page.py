"""Prints docs/failures.md, from the rules that explain a failed start. `make generated` writes it."""

from __future__ import annotations

import re
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parent.parent
HEAD = """\
# Failures and remedies

<!-- Written by `make generated` from the rules in plugins/module_utils/_gates/diagnose. -->

When a start fails, the gate table gives the root error from vLLM's log, and its remedy from this list. The filter
`modelops.vllm.diagnose` does the same for any log. What a host does meanwhile is under
[When something goes wrong](operating.md#when-something-goes-wrong). Faults that show only in replies are left to the
[smoke test](smoke.md).

## How the cause is found

The evidence is the first error that the server did not get past. Lines that only wrap or echo it are passed over, such
as `Engine core initialization failed`, `RuntimeError: cancelled` or a lost connection to another worker. For a kernel
that did not compile, the evidence is the compiler's, assembler's or linker's own line.

The first known failure that matches this error gives the kind. Running out of GPU memory is named by the phase in which
it came, since the remedies differ. The traceback shows the phase, or else the last step that the server logged does.

| The log shows | Kind |
|---|---|
| An error that has no row | `unknown`, with that error |
| A worker or an engine that died without an error | `exit_zero_after_crash` |
| Several runs of a server | That of the last run that failed |
| Only errors that the server outlived | None |

A log in which the engine died always has a kind, even if the server then exited with status 0. For a death without an
error, look in `journalctl -k` for an OOM kill or an Xid.

## Limits

The log is read a line at a time, and only the first {line:,} characters of a line count. The filter refuses a text of
more than {text:,} characters. A start's own journal can be of any length. Lines may carry the prefixes of
`journalctl`, Docker, `kubectl` or Ray.

## Known failures

| Kind | The log matches | Remedy |
|---|---|---|
"""


def _patterns(pattern: str) -> str:
    """Each alternative on its own, unless it is inside brackets."""
    alternatives, depth = [""], 0
    for piece in re.findall(r"\\.|.", pattern):
        depth += (piece == "(") - (piece == ")")
        if piece == "|" and not depth:
            alternatives.append("")
        else:
            alternatives[-1] += piece
    return " or ".join(f"`{each}`" for each in alternatives)


def _row(rule: Any) -> str:
    sign = f"GPU memory runs out while {rule.phase.value}" if rule.phase else _patterns(rule.pattern)
    sign += f", in a traceback with {_patterns(rule.within)}" if rule.within else ""
    sign += f", in a log with {_patterns(rule.about)}" if rule.about else ""
    sign += f", even as a warning before {_patterns(rule.leads_to)}" if rule.leads_to else ""
    sign += ", and no line says more" if rule.vague else ""
    sign += ", and then stops" if rule.on_stall else ""
    sign += ", and the server does not start" if rule.survivable else ""
    fix = ", ".join(f"`{name}: {value}`" for name, value in rule.auto_fix.items())
    fix += " or fewer" if rule.ceiling else ""
    remedy = re.sub(r"([$<*])", r"\\\1", rule.remedy) + (f" If unset, {fix} is [tried](gates.md#start)." if fix else "")
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in (f"`{rule.kind}`", sign, remedy)) + " |\n"


def _page() -> str:
    sys.path.insert(0, str(CHECKOUT))
    lines, rules = (import_module(f"plugins.module_utils._gates.diagnose.{name}") for name in ("lines", "rules"))
    return HEAD.format(line=lines.LONGEST_LINE, text=lines.LONGEST_TEXT) + "".join(map(_row, rules.RULES))


if __name__ == "__main__":
    print(_page(), end="")
