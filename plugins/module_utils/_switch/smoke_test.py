"""The smoke test that a host runs by itself on a release that it has restored."""

from __future__ import annotations

from .._base.checks import Check
from .._gates.endpoint import Endpoint
from .._gates.smoke import arguments, suite
from .._gates.smoke.plan import Plan
from .._spec.deployment import Deployment
from .._spec.release import Release


class SmokeTest:
    def require_valid(self, release: Release) -> None:
        """A controller without jmespath could not check the profile's own assertions."""
        suite.require_valid(Plan.of(release.smoke))

    def run(self, deployment: Deployment) -> list[Check]:
        plan = Plan.of({**arguments.against(deployment.release, deployment), "brief": True})
        return suite.run_on_each([Endpoint(url, deployment.release.service) for url in deployment.urls], plan)["checks"]
