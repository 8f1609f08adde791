"""Shares a host's cards out among its services. A pure function of what each needs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice

from ...module_utils._base.errors import Refusal
from ...module_utils._spec.sharing import WHOLE_CARD, go_together

# A model that needs more than this is never squeezed unasked, since it would be left with little KV cache.
SMALL = 0.5
MOST_TRIES = 2000


@dataclass(frozen=True)
class Claim:
    service: str
    count: int
    allowed: Sequence[int]
    holds: Sequence[int] = ()
    share: float = 0  # of each card's memory. 0 is all of it.
    least: float = 0  # the share that it could do with, if that may be chosen for it
    is_fixed: bool = False  # this run leaves it as it is


@dataclass(frozen=True)
class Lot:
    cards: list[int]
    share: float


def allot(claims: Sequence[Claim], cards: Sequence[int]) -> dict[str, Lot]:
    """As few as possible are made to share, and those are the smallest."""
    small = sorted((each for each in claims if not each.share and 0 < each.least <= SMALL), key=lambda each: each.least)
    choices = (chosen for count in range(len(small) + 1) for chosen in combinations(small, count))
    for chosen in (*islice(choices, MOST_TRIES), small):
        sized = [replace(each, share=each.least) if each in chosen else each for each in claims]
        if lots := _packed(sized, cards):
            return lots
    listed = "; ".join(_arithmetic(claims, small, cards))
    cause = f"The host's {len(cards)} GPUs cannot hold all its services: {listed}."
    remedy = (
        f"Give one a smaller layout or other gpus, or remove one. Services can share a card"
        f" if their shares come to at most {WHOLE_CARD:g}, and gpu-memory-utilization sets a share."
    )
    raise Refusal(cause, remedy)


def allowed(claim: Claim, claims: Sequence[Claim], lots: Mapping[str, Lot], cards: Sequence[int]) -> list[int]:
    """Its own cards, and those that no other service has or was declared to have. The host picks the closest."""
    others = [each for each in claims if each.service != claim.service]
    theirs = {card for each in others for card in (*lots[each.service].cards, *_named(each, cards))}
    own = lots[claim.service].cards
    return sorted(
        own if theirs.intersection(own) and lots[claim.service].share else {*own, *set(claim.allowed) - theirs}
    )


def _packed(claims: Sequence[Claim], cards: Sequence[int]) -> dict[str, Lot] | None:
    shares: dict[int, list[float]] = {card: [] for card in cards}
    lots = {}
    for claim in sorted(
        claims, key=lambda it: (not it.is_fixed, bool(it.share), len(it.allowed), -it.count, -it.share)
    ):
        others = [each for each in claims if each is not claim]
        wanted = {card for each in others for card in (*each.holds, *_named(each, cards))}
        room = [card for card in claim.allowed if card in shares and go_together(claim.share, *shares[card])]
        # Single cards are taken from the far end, which leaves neighbouring ones for larger layouts.
        order = {
            card: (card not in claim.holds, bool(shares[card]), card in wanted, -card if claim.count == 1 else card)
            for card in room
        }
        chosen = list(claim.holds) if claim.is_fixed else sorted(room, key=order.__getitem__)[: claim.count]
        if len(chosen) < claim.count:
            return None
        for card in chosen:
            shares.setdefault(card, []).append(claim.share)
        lots[claim.service] = Lot(sorted(chosen), claim.share)
    return lots


def _named(claim: Claim, cards: Sequence[int]) -> Sequence[int]:
    return claim.allowed if set(cards) - set(claim.allowed) else ()


def _arithmetic(claims: Sequence[Claim], small: Sequence[Claim], cards: Sequence[int]) -> Iterator[str]:
    for each in claims:
        share = each.least if each in small else each.share
        size = f"{share:g} of {each.count}" if share else f"{each.count} whole"
        where = f" among {list(each.allowed)}" if _named(each, cards) else ""
        yield f"{each.service} {'keeps' if each.is_fixed else 'needs'} {size}{where}"
