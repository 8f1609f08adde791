"""Chooses among the clues of a log the one that the others follow from."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from .clues import Clue
from .rules import RULES


def root_cause(clues: Sequence[Clue], warnings: Sequence[Clue]) -> Clue | None:
    """The first of the surest errors, unless that is vague and another line says more."""
    errors = [clue for clue in clues if not clue.is_echo]
    if not errors:
        return None
    root = min(errors, key=lambda clue: (-clue.weight, clue.incident))
    own = [clue for clue in errors if clue.incident == root.incident]
    if named := most_specific(own):
        return named
    if explained := _explanation(own, [*warnings, *errors]):
        return explained
    if vague := _first_by_rule(own):
        return most_specific(each for each in errors if _can_explain(each, root)) or vague
    before = [clue for clue in errors if clue.incident < root.incident and clue.is_native]
    return most_specific(clue for clue in before if clue.rule and not clue.rule.survivable) or _in_full(root, own)


def most_specific(clues: Iterable[Clue]) -> Clue | None:
    return _first_by_rule(clue for clue in clues if clue.rule and not clue.rule.vague)


def _first_by_rule(clues: Iterable[Clue]) -> Clue | None:
    return min((clue for clue in clues if clue.rule), key=lambda clue: RULES.index(clue.rule), default=None)


def _explanation(errors: Sequence[Clue], earlier: Sequence[Clue]) -> Clue | None:
    for clue in earlier:
        if clue.rule and clue.rule.leads_to and any(re.search(clue.rule.leads_to, each.text) for each in errors):
            return clue
    return None


def _can_explain(clue: Clue, root: Clue) -> bool:
    """The workers of one engine fail together, and the one at fault need not be the first to say so."""
    if clue.is_native or clue.weight >= root.weight:
        return True
    return clue.incident < root.incident and not (clue.rule and clue.rule.survivable)


def _in_full(root: Clue, own: Sequence[Clue]) -> Clue:
    return next((clue for clue in own if clue.text.startswith(f"{root.text}\n")), root)
