"""The search for the first bad commit. It is a pure function of the trials so far, so it can go on from any of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ...module_utils._base import values

Verdict = Literal["good", "bad", "skipped", "no wheel"]
# In their order. A build that fails an earlier one cannot be judged by a later one.
GATES = ("model", "start", "smoke", "bench", "smoke again", "quality")


@dataclass(frozen=True)
class Failure:
    gate: str  # empty if the build did not come as far as a gate
    signs: list[str]  # the checks that failed, or the diagnosis of a start
    evidence: list[str]


@dataclass(frozen=True)
class Trial:
    commit: str
    verdict: Verdict
    failure: Failure | None = None
    build: dict[str, Any] = field(default_factory=dict)  # its versions and its command line
    measured: dict[str, Any] = field(default_factory=dict)  # at the good end, what the others are compared with


@dataclass(frozen=True)
class Search:
    commits: list[str]  # from the good one to the bad one
    subjects: dict[str, str]
    chosen_gate: str = ""
    trials: tuple[Trial, ...] = ()

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Search:
        trials = values.many(lambda each: values.from_json(Trial, each, failure=values.one(Failure)))
        return values.from_json(cls, data, trials=trials)

    def trial_of(self, commit: str) -> Trial | None:
        return next((each for each in self.trials if each.commit == commit), None)

    @property
    def symptom(self) -> Failure | None:
        at_the_end = self.trial_of(self.commits[-1])
        return at_the_end.failure if at_the_end and at_the_end.verdict == "bad" else None

    @property
    def gate(self) -> str:
        """Unless the operator chose one, it is the first that the bad end fails."""
        return self.chosen_gate or (self.symptom.gate if self.symptom else "")

    def verdict_on(self, failure: Failure | None) -> Verdict:
        if not failure or (self.gate and failure.gate in GATES[GATES.index(self.gate) + 1 :]):
            return "good"
        is_same = not self.symptom or bool(set(failure.signs) & set(self.symptom.signs))
        return "bad" if failure.gate and self.gate in ("", failure.gate) and is_same else "skipped"

    @property
    def wrong_end(self) -> Trial | None:
        """An end that is not what the operator took it for."""
        ends = ((self.trial_of(self.commits[0]), "good"), (self.trial_of(self.commits[-1]), "bad"))
        return next((trial for trial, expected in ends if trial and trial.verdict != expected), None)

    @property
    def span(self) -> Sequence[str]:
        """From the last commit that is known to be good to the first that is known to be bad."""
        verdicts = {each.commit: each.verdict for each in self.trials}
        end = next((n for n, each in enumerate(self.commits) if verdicts.get(each) == "bad"), len(self.commits) - 1)
        begin = max((n for n, each in enumerate(self.commits[:end]) if verdicts.get(each) == "good"), default=0)
        return self.commits[begin : end + 1]

    def candidates(self) -> list[str]:
        """The commits that could be tried next, best first. Empty once the search has ended."""
        tried = {each.commit for each in self.trials}
        if self.wrong_end:
            return []
        if ends := [each for each in (self.commits[0], self.commits[-1]) if each not in tried]:
            return ends[:1]
        open_ = [each for each in self.span if each not in tried]
        # Builds that are broken in another way come in runs, so the middle of the longest open stretch is best.
        stretches: list[list[str]] = [[]]
        skipped = {each.commit for each in self.trials if each.verdict == "skipped"}
        for commit in self.span:
            stretches += [[]] if commit in skipped else []
            stretches[-1] += [commit] if commit not in tried else []
        longest = max(stretches, key=len)
        middle = open_.index(longest[len(longest) // 2]) if longest else 0
        return [commit for _distance, commit in sorted((abs(n - middle), each) for n, each in enumerate(open_))]
