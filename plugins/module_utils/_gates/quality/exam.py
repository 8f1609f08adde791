"""One set of questions on one host: getting ready for it, and putting it to a release."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._base import fs
from ..._base.progress import Report
from ..._engine.uv import Uv
from ..endpoint import Endpoint
from . import results
from .harness import Harness
from .judge import judge
from .results import Result

LONGEST_ANSWER = 16384

Releases = Sequence[Mapping[str, str]]  # each with its `id` and `label`


@dataclass(frozen=True)
class Exam:
    settings: Mapping[str, Any]
    questions: Sequence[Sequence[str]]

    @property
    def id(self) -> str:
        """Results are comparable if this is the same."""
        asked = [self.settings.get(name) for name in ("tasks", "limit", "max_tokens")]
        return fs.fingerprint([asked, self.questions])[:12]

    def latest(self, releases: Releases) -> tuple[Mapping[str, str], Result | None]:
        """The first of them that has answered these questions."""
        answered = ((each, found) for each in releases if (found := results.read(each["id"], self.id)))
        return next(answered, ({}, None))

    def outlook(self, releases: Releases) -> dict[str, Any]:
        release, found = self.latest(releases)
        return {"answered_by": release.get("id", ""), "seconds": found["seconds"] if found else None}

    def prepare(self, harness: Harness, uv: Uv, hub: str | None, report: Report) -> dict[str, Any]:
        is_changed = harness.install(uv, report)
        if self.settings.get("tasks"):
            report("loading the tasks")
            harness.fetch(self._job, hub)
        return {"changed": is_changed}

    def sit(
        self,
        harness: Harness,
        endpoint: Endpoint,
        release: str,
        earlier: Releases,
        served: Sequence[str],
        report: Report,
    ) -> dict[str, Any]:
        context = endpoint.context_length(time.monotonic() + 60) or 2 * LONGEST_ANSWER
        own = {
            "url": endpoint.url,
            "model": endpoint.model,
            "context": context,
            "max_tokens": self.settings.get("max_tokens") or min(LONGEST_ANSWER, context // 2),
            "concurrency": self.settings["concurrency"],
            "run": f"{release}-{self.id}",
        }
        other, old = self.latest(earlier)
        new = harness.evaluate({**self._job, **own}, report)
        results.write(release, self.id, new, served)
        return {
            **judge(new, old, other.get("label", ""), self.settings),
            "path": str(results.path_of(release, self.id)),
        }

    @property
    def _job(self) -> dict[str, Any]:
        return {
            "tasks": self.settings.get("tasks") or [],
            "limit": self.settings.get("limit"),
            "questions": self.questions,
        }
