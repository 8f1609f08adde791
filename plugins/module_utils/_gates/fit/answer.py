"""All that vllm_fit returns: the asked or chosen layout, and beside it the others."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ..._base.checks import check, verdict
from ..._spec.layout import Layout
from . import layouts
from .estimate import Estimator, Fit


def for_layout(estimator: Estimator, layout: Layout | None, current: str | None, *, compare: bool) -> dict[str, Any]:
    extra = layout or (Layout.parse(current) if current else None)
    offered = dict.fromkeys([*layouts.candidates(estimator), *([extra] if extra else [])])
    if not layout:
        offered = dict.fromkeys(each.obeying(estimator.settings.serve) for each in offered)
    fits = {each: estimator.fit(each) for each in offered}
    if layout:
        fit, why = fits[layout], "it was asked for"
    else:
        fit, why = layouts.choose(estimator, list(fits.values()), current)
        fit.checks.insert(0, check("layout", "pass", f"Chose {fit.layout}: {why}."))
    working = [each.layout for each in fits.values() if each.fits]
    for each in fit.checks:
        if each["status"] == "fail" and working:
            each["remedy"] += f" These layouts fit: {', '.join(working)}."
    # Replicas of a layout that does not fit say nothing new.
    rows = [_row(each) for key, each in fits.items() if key.replicas == 1 or each.fits is not False or each is fit]
    return {**asdict(fit), "why": why, **({"layouts": rows} if compare else {})}


def _row(fit: Fit) -> dict[str, Any]:
    row = {name: value for name, value in asdict(fit).items() if name not in ("arithmetic", "checks")}
    status = verdict(fit.checks)
    worst = [each for each in fit.checks if each["status"] == status != "pass"]
    return {**row, "status": status, "detail": worst[0]["detail"] if worst else ""}
