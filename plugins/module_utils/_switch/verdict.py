"""What the gates made of a candidate, without which it is not committed."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from .._base.checks import Check, failure_message
from .._spec.deployment import Deployment

REQUIRED = ("start", "smoke")


@dataclass(frozen=True)
class Verdict:
    gates: dict[str, list[Check]]
    points: list[dict[str, Any]] = field(default_factory=list)  # what the bench measured
    reference: dict[str, Any] | None = None  # what the drift check measured

    @property
    def objection(self) -> str:
        """Why the candidate cannot be committed, or nothing."""
        for name in REQUIRED:
            if not any(each["status"] in ("pass", "warn") for each in self.gates.get(name, [])):
                return f"The {name} gate has not passed, so the release cannot be committed."
        message = failure_message(each for checks in self.gates.values() for each in checks)
        return message and f"A gate failed, so the release cannot be committed. {message}"

    def on(self, candidate: Deployment) -> Deployment:
        """The candidate as it goes into the record."""
        return replace(candidate, gates=self.gates, points=self.points, reference=self.reference)
