"""The quality gate's verdicts on one evaluation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from ..._base.checks import Check, check
from .paired import SIGNIFICANCE, Pairs
from .results import Answer, Result

CHANGES_REPORTED = 100
BELOW = "Pivot with another build or model, or lower the floor."
IF_INTENDED = "Pivot with another build. If the loss is intended, set on_loss: warn under quality."


def judge(new: Result, old: Result | None, source: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The `checks`, and the `figures` of each task."""
    checks: list[Check] = []
    figures: dict[str, dict[str, Any]] = {}
    # Each task is another chance of a false alarm.
    significance = SIGNIFICANCE / len(new["tasks"])
    for task, answers in new["tasks"].items():
        accuracy = fmean(_marks(answers).values())
        figures[task] = {"questions": len(answers), "accuracy": round(accuracy, 4)}
        said = f"{accuracy:.1%} of {len(answers)} answers are right"
        earlier = old["tasks"].get(task, {}) if old else {}
        if (pairs := Pairs.of(_marks(earlier), _marks(answers))).count:
            smallest = pairs.smallest_loss(significance)
            figures[task].update(
                compared_with=source,
                accuracy_before=round(fmean(_marks(earlier).values()), 4),
                lost=len(pairs.lost),
                gained=len(pairs.gained),
                p=pairs.p,
                smallest_loss=smallest,
                changed=list(_changes(pairs, earlier, answers))[:CHANGES_REPORTED],
            )
            checks.append(_compared(task, said, figures[task], significance, settings["on_loss"]))
        else:
            checks.append(check(task, "skipped", f"{said}, and no earlier release has answered them."))
        if floor := settings.get("floor"):
            name, detail = f"{task} floor", f"{said}, and the floor is {floor:.1%}."
            checks.append(check(name, "fail", detail, BELOW) if accuracy < floor else check(name, "pass", detail))
    return {"checks": checks, "figures": figures}


def _compared(task: str, said: str, found: Mapping[str, Any], significance: float, on_loss: str) -> Check:
    detail = (
        f"{said}, and {found['accuracy_before']:.1%} for {found['compared_with']}."
        f" It lost {found['lost']} and gained {found['gained']} (p = {found['p']:.2g})."
    )
    if found["p"] < significance:
        return check(task, "fail" if on_loss == "fail" else "warn", detail, IF_INTENDED)
    if found["smallest_loss"] is None:
        return check(task, "warn", f"{detail} So few questions could show no loss at all.", "Add questions.")
    return check(
        task, "pass", f"{detail} The smallest loss that they could show is {100 * found['smallest_loss']:.1f} points."
    )


def _marks(answers: Mapping[str, Answer]) -> dict[str, bool]:
    return {name: each["is_right"] for name, each in answers.items()}


def _changes(pairs: Pairs, old: Mapping[str, Answer], new: Mapping[str, Answer]) -> Iterator[dict[str, Any]]:
    for name in (*pairs.lost, *pairs.gained):
        yield {**new[name], "reply_before": old[name]["reply"]}
