"""Plans the cards of all of a host's services together, before anything changes."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._base.errors import Refusal
from ...module_utils._spec.sharing import share_in
from .._desired import allotment
from .._desired.allotment import Claim, Lot
from .._desired.plan import Action
from .attempt import Attempt, Outcome
from .run import Run

# A share that a service has is kept unless the estimate has grown by more than this, which a new engine alone can do.
SLACK = 1.15


def claim(run: Run, attempt: Attempt) -> Attempt:
    (fit,) = run.arguments["results"]["fit"]["results"]
    return replace(attempt, needs={"count": fit["gpus"], "least": fit["least_share"] or 0})


def place(run: Run, attempt: Attempt) -> Attempt:
    """Once for the host. Each service that will be staged gets its cards, and its share of them."""
    moving = {each.service: each for each in attempt.all if each.needs}
    if not moving or any(each.outcome in (Outcome.REFUSED, Outcome.FAILED) for each in attempt.all):
        return attempt
    leaving = [each.service for each in attempt.all if each.plan.action == Action.REMOVE]
    cards = [gpu["index"] for gpu in attempt.observed.gpus if not gpu.get("mig")]
    claims = [_moving(each, cards) for each in moving.values()] + [
        Claim(
            name,
            len(current.gpus),
            sorted(current.gpus),
            sorted(current.gpus),
            share_in(current.release.serve),
            is_fixed=True,
        )
        for name, service in attempt.observed.services.items()
        if (current := service.record.current) and name not in (*moving, *leaving)
    ]
    try:
        lots = allotment.allot(claims, cards)
    except Refusal as refusal:
        return attempt.with_all(each.ends(Outcome.REFUSED, str(refusal)) for each in moving.values())
    run.say(f"cards of {attempt.host}: {'; '.join(f'{name} {_spelled(lot)}' for name, lot in sorted(lots.items()))}")
    earlier = [each.service for each in attempt.all]
    return attempt.with_all(
        _placed(
            moving[each.service],
            lots[each.service],
            allotment.allowed(each, claims, lots, cards),
            [name for name in earlier[: earlier.index(each.service)] if name in (*moving, *leaving)],
        )
        for each in claims
        if not each.is_fixed
    )


def _moving(attempt: Attempt, cards: list[int]) -> Claim:
    spec, least = attempt.wanted, attempt.needs["least"]
    share = share_in(spec.serve) or (least if spec.share and least > SLACK * spec.share else spec.share)
    holds = sorted(attempt.before.gpus) if attempt.before else []
    return Claim(attempt.service, attempt.needs["count"], attempt.wants["gpus"] or cards, holds, share, least)


def _placed(attempt: Attempt, lot: Lot, allowed: list[int], vacating: list[str]) -> Attempt:
    spec = replace(attempt.wanted, share=0 if share_in(attempt.wanted.serve) else lot.share)
    switch = {**attempt.wants["switch"], "gpus": allowed}
    wants = {**attempt.wants, "switch": switch, "staging": {"gpus": allowed, "vacating": vacating}}
    return replace(attempt, spec=spec, wants=wants)


def _spelled(lot: Lot) -> str:
    return f"{lot.cards}" + (f" at {lot.share:g}" if lot.share else "")
