"""Signs of a broken model that show in any reply, whatever the question."""

from __future__ import annotations

import re

# Dashes and the like are left out: healthy models draw rules and tables with them.
RUN = re.compile(r"([^\s\-=_*#~─━═])\1{31}")
LOOP = re.compile(r"(.{2,200}?)\1{9}", re.DOTALL)
SCREENED_CHARACTERS = 4000


def fault_in(text: str) -> str | None:
    # A model that falls into a loop stays in it, so the end of a long reply is enough.
    text = text[-SCREENED_CHARACTERS:]
    if run := RUN.search(text):
        return f"a run of {run[1]!r}"
    for loop in LOOP.finditer(text):
        if len(loop[0]) >= 60 and re.search(r"[^\s\-=_*#~─━═|:+]", loop[1]):
            return f"a loop of {loop[1][:40]!r}"
    if text.count("\ufffd") > 2:
        return "broken characters"
    return None
