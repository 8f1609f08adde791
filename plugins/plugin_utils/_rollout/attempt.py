"""All that the controller knows of one host during one run. It is kept in the private fact __vllm_pivot."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Any

from ...module_utils._base import values
from ...module_utils._base.checks import Check
from ...module_utils._base.errors import Refusal
from ...module_utils._spec.deployment import Deployment, Rollout
from ...module_utils._spec.group import Group
from ...module_utils._spec.observed import Observed, Service
from ...module_utils._spec.release import DEFAULT_SERVICE, Release
from .._desired.plan import Plan, Settings
from .._desired.spec import ServiceSpec

FACT = "__vllm_pivot"
GATES = ("fit", "gpus", "engine", "model", "weights", "start", "smoke", "bench", "smoke again")


class Command(Enum):
    PIVOT = "pivot"
    PLAN = "plan"
    ROLLBACK = "rollback"
    STATUS = "status"
    VERIFY = "verify"
    EVALUATE = "evaluate"
    BISECT = "bisect"
    PRUNE = "prune"
    REMOVE = "remove"
    SWEEP = "sweep"
    EXPORT = "export"
    DRAIN = "drain"
    RESUME = "resume"
    RESTART = "restart"
    LOGS = "logs"
    HISTORY = "history"
    UNINSTALL = "uninstall"


class Outcome(Enum):
    """A host's word in the report."""

    UNCHANGED = "unchanged"
    UPDATED = "updated"
    STAGED = "staged"
    SWITCHED = "switched"
    TAKEN_BACK = "taken back"
    NOT_STARTED = "not started"  # because another host was refused
    PLANNED = "planned"
    RECORDED = "recorded"
    DRIFTED = "drifted"
    IN_A_SWITCH = "in a switch"
    VERIFIED = "verified"
    EVALUATED = "evaluated"
    BISECTED = "bisected"
    SWEPT = "swept"
    PRUNED = "pruned"
    REMOVED = "removed"
    EXPORTED = "exported"
    DRAINED = "drained"
    RESUMED = "resumed"
    RESTARTED = "restarted"
    UNINSTALLED = "uninstalled"
    WOULD_UPDATE = "would update"
    WOULD_SWITCH = "would switch"
    WOULD_PRUNE = "would prune"
    WOULD_REMOVE = "would remove"
    WOULD_DRAIN = "would drain"
    WOULD_RESUME = "would resume"
    WOULD_EXPORT = "would export"
    WOULD_UNINSTALL = "would uninstall"

    REFUSED = "refused"
    FAILED = "failed"
    ROLLED_BACK = "rolled back"
    ROLLBACK_FAILED = "ROLLBACK FAILED"
    NOT_ANSWERING = "not answering"
    EXPOSED = "exposed"
    DIFFERS = "differs"  # under vllm_pivot_strict
    # These two are what a host is left with if it drops out without another word.
    LOST = "lost"
    SWITCHING = "switching"

    @property
    def is_trouble(self) -> bool:
        return self in TROUBLE


TROUBLE = frozenset(list(Outcome)[list(Outcome).index(Outcome.REFUSED) :])


@dataclass(frozen=True)
class Place:
    """A host's place in a group that serves one replica. Most hosts have none."""

    group: Group | None = None
    head: str = ""  # the host that this one is to follow
    former_head: str = ""  # the one that it follows now, if it is to stop that

    @property
    def leader(self) -> str:
        return self.head or self.former_head


@dataclass(frozen=True)
class Attempt:
    host: str
    command: Command
    holder: dict[str, str]  # in whose name the host is locked
    service: str = DEFAULT_SERVICE
    # A run can be about several services of a host. This attempt is that of one, and carries those of the others.
    services: list[str] = field(default_factory=list)  # all of them, in the order of their switches
    beside: str = "{}"  # the others, as text
    next: str = ""  # the task file that the host is to run now
    # Its row of the report.
    outcome: Outcome = Outcome.LOST
    serving: str = "unknown"
    details: dict[str, str] = field(default_factory=dict)  # of the release that serves
    gates: dict[str, list[Check]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)  # the row's other keys
    # From observing and planning.
    seen: str = "{}"  # what vllm_host_info returned, as text, which Ansible hands on without walking through it
    wants: dict[str, Any] = field(default_factory=dict)  # its variables that a decision about the whole fleet needs
    stored: dict[str, Any] = field(default_factory=dict)  # the catalog's figures, for a plan that cannot read the Hub
    settings: Settings | None = None
    wishes: dict[str, Any] | None = None  # its input, while its spec waits for what the other hosts serve
    spec: ServiceSpec | None = None
    folders: dict[str, dict[str, str]] = field(default_factory=dict)  # what those that the spec names hold
    place: Place = Place()
    needs: dict[str, Any] = field(default_factory=dict)  # of the cards, where it has neighbours
    plan: Plan = field(default_factory=Plan)
    fleet: list[str] = field(default_factory=list)  # the hosts of the run, in order
    kin: list[str] = field(default_factory=list)  # for a sweep, the single hosts of its kind in the whole fleet
    given_up: list[str] = field(default_factory=list)  # those whose trouble stops no other
    rollout: Rollout | None = None
    # From applying.
    is_locked: bool = False
    serving_id: str = ""
    release: Release | None = None  # the one to switch to
    fingerprint: dict[str, str] = field(default_factory=dict)
    staged: dict[str, Any] = field(default_factory=dict)  # what the host said of that release
    differences: list[str] = field(default_factory=list)  # between that release and the one that serves
    is_taking_back: bool = False
    started: dict[str, Any] = field(default_factory=dict)  # what the host said of its start
    gated: dict[str, Any] = field(default_factory=dict)  # the arguments of the gates
    exam: dict[str, Any] = field(default_factory=dict)  # those of the quality gate, if this host is to run it
    committed: Deployment | None = None
    cache: dict[str, Any] = field(default_factory=dict)  # compile caches that it can take or give
    failures: list[dict[str, Any]] = field(default_factory=list)  # of a sweep's trials
    trials: list[dict[str, Any]] = field(default_factory=list)  # the warnings and fixes of those that started
    bisection: dict[str, Any] = field(default_factory=dict)  # its search, and the commit that is being tried
    artifacts: dict[str, Any] = field(default_factory=dict)  # its entries for the later jobs of a workflow

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Attempt:
        return values.from_json(
            cls,
            data,
            command=Command,
            outcome=Outcome,
            settings=values.one(Settings),
            spec=ServiceSpec.from_json,
            place=lambda place: values.from_json(Place, place, group=Group.from_json),
            plan=Plan.from_json,
            rollout=values.one(Rollout),
            release=Release.from_json,
            committed=Deployment.from_json,
        )

    @cached_property
    def observed(self) -> Observed:
        return Observed.from_json(json.loads(self.seen))

    @property
    def title(self) -> str:
        return self.host if self.service == DEFAULT_SERVICE else f"{self.host}/{self.service}"

    @property
    def all(self) -> list[Attempt]:
        return [self.of(name) for name in self.services or [self.service]]

    def of(self, service: str) -> Attempt:
        if service == self.service:
            return self
        others = {**json.loads(self.beside), self.service: self._alone}
        return self._with(Attempt.from_json(others.pop(service)), others)

    def with_all(self, attempts: Iterable[Attempt]) -> Attempt:
        """With these in place of what it knew of their services."""
        others = {**json.loads(self.beside), self.service: self._alone, **{it.service: it._alone for it in attempts}}
        return self._with(Attempt.from_json(others.pop(self.service)), others)

    @property
    def _alone(self) -> Any:
        return values.to_json(replace(self, beside="{}", seen="{}"))

    def _with(self, own: Attempt, others: Mapping[str, Any]) -> Attempt:
        return replace(own, seen=self.seen, fleet=self.fleet, services=self.services, beside=json.dumps(others))

    @property
    def found(self) -> Service:
        """The service as it was when the run began."""
        return self.observed.service(self.service)

    @property
    def before(self) -> Deployment | None:
        return self.found.record.current

    @property
    def wanted(self) -> ServiceSpec:
        if not self.spec:
            raise Refusal(f"This step needs a model, and the {self.command.value} playbook takes none.")
        return self.spec

    @property
    def row(self) -> dict[str, Any]:
        gates = {**{gate: [] for gate in GATES}, **self.gates}
        return {
            "service": self.service,
            "outcome": self.outcome.value,
            "serving": self.serving,
            "release": self.details,
            "gates": gates,
            "notes": self.notes,
            **({"differences": self.differences} if self.differences else {}),
            **self.figures,
        }

    def ends(self, outcome: Outcome, *notes: str) -> Attempt:
        return replace(self.noting(*notes), outcome=outcome, next="")

    def noting(self, *notes: str) -> Attempt:
        return replace(self, notes=list(dict.fromkeys([*self.notes, *notes])))

    def with_gates(self, gates: Mapping[str, Sequence[Check]]) -> Attempt:
        return replace(self, gates={**self.gates, **{name: list(checks) for name, checks in gates.items()}})


Fleet = Mapping[str, Attempt]
