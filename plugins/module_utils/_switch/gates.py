"""The smoke test and the bench, as a job on the host calls them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._base.checks import Check
from .._gates.bench import client, prompts, request
from .._gates.endpoint import Endpoint
from .._gates.smoke import arguments, suite
from .._gates.smoke.plan import Plan
from .._spec.deployment import Deployment
from .._spec.release import Release


class Gates:
    def prepare(self, release: Release) -> None:
        """What can be done, or can go wrong, before anything is stopped."""
        suite.require_valid(Plan.of(release.smoke))  # a controller without jmespath could not check its assertions
        if release.bench.get("concurrency"):
            client.rust_client(Path(release.engine["path"]))
        if path := release.bench.get("prompts_file"):
            prompts.read(Path(path))

    def smoke(self, urls: Sequence[str], given: Mapping[str, Any]) -> Mapping[str, Any]:
        return suite.run_on_each([Endpoint(url, given["model"]) for url in urls], Plan.of(given))

    def bench(self, given: Mapping[str, Any]) -> Mapping[str, Any]:
        return request.answer(given)

    def brief(self, deployment: Deployment) -> list[Check]:
        """A short smoke test against its own reference, after a restore or a wake."""
        given = {**arguments.against(deployment.release, deployment), "brief": True}
        return list(self.smoke(deployment.urls, given)["checks"])
