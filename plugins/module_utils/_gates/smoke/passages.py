"""Questions, each with the passage that answers it. They share few words, so a model has to know their sense."""

from __future__ import annotations

PAIRS = (
    ("How long should I boil an egg?", "Cook it in simmering water for seven minutes if you like the yolk firm."),
    ("Why does my car not start on cold mornings?", "A weak battery cannot turn the engine over in winter."),
    ("What helps against a headache?", "Drink water, rest in a dark room, and take aspirin if the pain lasts."),
    ("Who won the football match?", "The home team scored two goals in the second half and took the cup."),
    ("How do I undo my last commit?", "Run git reset to move the branch back, and your files stay as they are."),
    ("When should tulips be planted?", "Put the bulbs into the soil in autumn, and they will flower in spring."),
    ("What is the largest planet?", "Jupiter has more mass than everything else that orbits the Sun."),
    ("Can I get my money back for this ticket?", "Refunds are paid within ten days if you cancel the booking."),
)
QUESTIONS, ANSWERS = (list(each) for each in zip(*PAIRS))
# Chance gives one.
FEWEST_RIGHT = 7


def count_right(likeness: list[list[float]]) -> int:
    """Each row has one question's likeness to every answer."""
    return sum(all(row[own] > it for n, it in enumerate(row) if n != own) for own, row in enumerate(likeness))
