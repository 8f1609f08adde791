"""Prints docs/failures.md, from the rules that explain a failed start. `make generated` writes it."""

from __future__ import annotations

import re
import runpy
from pathlib import Path
from typing import Any

RULES = Path(__file__).resolve().parent.parent / "plugins/module_utils/_diagnose/rules.py"
HEAD = """\
# Failures and remedies

<!-- Written by `make generated` from plugins/module_utils/_diagnose/rules.py. -->

When a start fails, the gate table gives the root error from vLLM's log, and its remedy from this list. The filter
`modelops.vllm.diagnose` does the same for any log. What a host does meanwhile is under
[When something goes wrong](operating.md#when-something-goes-wrong).

The first row that matches a line names the failure, but errors that a server can survive come last. A failure without
a row is `unknown`, with its root error. An engine that died without any error is `exit_zero_after_crash`: look in
`journalctl -k` for an OOM kill or an Xid. Faults that show only in replies are left to the [smoke test](smoke.md).

| Kind | The log matches | Remedy |
|---|---|---|
"""


def _patterns(pattern: str) -> str:
    """Each alternative on its own, unless it is inside brackets."""
    return " or ".join(f"`{each}`" for each in re.split(r"\|(?![^(]*\))", pattern))


def _row(rule: Any) -> str:
    sign = _patterns(rule.pattern)
    sign += f", in a traceback with {_patterns(rule.within)}" if rule.within else ""
    sign += ", and then stops" if rule.on_stall else ""
    sign += ", and the server does not start" if rule.survivable else ""
    cure = ", ".join(f"`{name}: {value}`" for name, value in rule.cure.items())
    remedy = re.sub(r"([$<*])", r"\\\1", rule.remedy) + (
        f" If unset, {cure} is [tried](gates.md#start)." if cure else ""
    )
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in (f"`{rule.kind}`", sign, remedy)) + " |\n"


if __name__ == "__main__":
    print(HEAD + "".join(map(_row, runpy.run_path(str(RULES))["RULES"])), end="")
