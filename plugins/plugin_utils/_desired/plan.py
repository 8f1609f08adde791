"""The plan: what has to happen to each service of a host. A pure function of what is desired, recorded and observed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

from ...module_utils._base import fs, values
from ...module_utils._engine import source
from ...module_utils._spec import lock
from ...module_utils._spec.deployment import Deployment, label
from ...module_utils._spec.group import Group
from ...module_utils._spec.observed import Observed, Service
from ...module_utils._spec.record import Applied
from ...module_utils._spec.release import Release
from ...module_utils._spec.workload import Workload
from .spec import ServiceSpec

# The parts of a fingerprint whose change an operator is told of. A change of any other only has the host staged.
UPDATES = {"gateway": "the gateway's settings", "watchdog": "the watchdog's timeout"}
KEPT_IN_LINE = {
    "gateway": "the gateway's files have",
    "agent": "the agent or its timers have",
    "tools": "the tools environment has",
}
OLD_UNITS = "its units come from an older template"


class Action(Enum):
    NONE = "none"
    UPDATE = "update"  # staging brings it into line, without a restart
    REPAIR = "repair"  # the release stays, and goes through the gates again
    SWITCH = "switch"
    CREATE = "create"
    REMOVE = "remove"


@dataclass(frozen=True)
class Settings:
    """What is desired of the host, whichever release it serves."""

    address: str
    first_port: int
    gpus: list[int]
    renew_units: bool
    fingerprint: dict[str, str]  # of each role's variables, and of the collection itself
    is_always_staged: bool = False  # something is asked for that no look at the host can settle


@dataclass(frozen=True)
class Desired:
    """Without a spec, a release or `is_absent`, the service is to stay as it is recorded."""

    spec: ServiceSpec | None = None
    release: Release | None = None  # one from the record, for a rollback
    is_absent: bool = False
    group: Group | None = None
    settings: Settings | None = None

    @property
    def fingerprint(self) -> dict[str, str]:
        """Without the engine and the layout, which are filled in from the record once the release serves."""
        if not (self.spec and self.settings):
            return {}
        spec, engine = self.spec, self.spec.engine
        parts = {
            "options": [spec.serve, spec.env],
            "engine": [engine.variant, engine.index, engine.pins, engine.driver, engine.platform],
            "profile": [spec.is_layout_open, [each.profile_revision for each in spec.weights]],
            "request": values.to_json(spec.request),
        }
        return {**self.settings.fingerprint, **{name: fs.fingerprint(part)[:16] for name, part in parts.items()}}


@dataclass(frozen=True)
class Plan:
    action: Action = Action.NONE
    reasons: list[str] = field(default_factory=list)  # each difference between desired, recorded and observed
    updates: list[str] = field(default_factory=list)  # those settings among them that need no restart
    needs_new_units: bool = False

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Plan:
        return values.from_json(cls, data, action=Action)


def plan(desired: Mapping[str, Desired], observed: Observed) -> dict[str, Plan]:
    """By service. One that is not desired is left alone."""
    return {
        name: _plan(desired.get(name, Desired()), observed.services.get(name, Service()), observed)
        for name in {**observed.services, **desired}
    }


def _plan(desired: Desired, service: Service, host: Observed) -> Plan:
    current, settings = service.record.current, desired.settings
    faults = list(dict.fromkeys([*service.drift, *service.silent]))
    if desired.is_absent:
        return Plan(Action.REMOVE, [f"it serves {service.serving}"] if current else [])
    if not current:
        if desired.spec or desired.release:
            return Plan(Action.CREATE, ["it serves nothing", *faults])
        return Plan(Action.REPAIR if faults else Action.NONE, faults)
    moves = list(_moves(settings, current, service)) if settings else []
    changes = [*_other_release(desired, current, service), *moves]
    updates = list(_updates(desired, current, service.record.applied, host))
    altered = list(_altered(service.record.applied, host)) if settings else []
    old_units = [OLD_UNITS] if service.has_old_units and OLD_UNITS not in moves else []
    reasons = [
        *changes,
        *faults,
        *(f"to be updated: {each}" for each in updates),
        *altered,
        *old_units,
        *service.overrides,
    ]
    found = Plan(Action.NONE, reasons, updates, needs_new_units=bool(moves))
    if changes:
        return replace(found, action=Action.SWITCH)
    if faults:
        return replace(found, action=Action.REPAIR)
    if updates or altered or (desired.spec and not _is_applied(desired, current, service.record.applied, host)):
        return replace(found, action=Action.UPDATE)
    return found


def _other_release(desired: Desired, current: Deployment, service: Service) -> Iterator[str]:
    spec, release, applied = desired.spec, current.release, service.record.applied
    if desired.release and desired.release.id != current.id:
        yield f"it serves {label(current)}, and is to go back to {desired.release.name} {desired.release.layout}"
    if not spec:
        return
    if spec.name != release.name:
        yield f"it serves {release.name}, and is to serve {spec.name}"
        return
    if [each.snapshot.identity for each in spec.snapshots] != [each.identity for each in release.snapshots]:
        yield f"it has other weights than {spec.snapshots[0].repo} at {spec.snapshots[0].commit[:12]}"
    if [each.snapshot.identity for each in spec.adapters] != [each.identity for each in release.adapters]:
        yield "it has other adapters"
    if spec.files != release.files:
        yield "it has other files than lie beside the profile"
    if spec.engine.source not in (release.engine["path"], release.engine["source"]):
        yield f"it runs on the engine {release.engine['source']}, and is to run on {spec.engine.source}"
    elif spec.engine.lock and service.lock and not lock.is_same(spec.engine.lock, service.lock):
        yield "its engine has other packages than the profile has locked"
    if spec.layout != release.layout and not (spec.is_layout_open and spec.current_layout):
        yield f"it has the layout {release.layout}, and is to have {spec.layout}"
    if _nodes(desired.group) != _nodes(current.group):
        yield "its group has other nodes"
    # Staging adds to what is asked for, so only the fingerprint shows an option that was taken away.
    has_asked = all(
        value in ("auto", theirs.get(name))
        for ours, theirs in ((spec.serve, release.serve), (spec.env, release.env))
        for name, value in ours.items()
    )
    is_other_input = applied and applied.fingerprint.get("options") != desired.fingerprint.get("options")
    if not has_asked or (is_other_input and (spec.serve, spec.env) != (release.serve, release.env)):
        yield "it has other options or variables"


def _nodes(group: Group | None) -> Any:
    return replace(group, generation=0).identity if group else None


def _moves(settings: Settings, current: Deployment, service: Service) -> Iterator[str]:
    yield from current.misplaced(settings.address, settings.first_port, settings.gpus)
    if settings.renew_units and service.has_old_units:
        yield OLD_UNITS


def _updates(desired: Desired, current: Deployment, applied: Applied | None, host: Observed) -> Iterator[str]:
    if desired.spec:
        for gate in ("smoke", "bench", *["quality"] * (current.release.workload == Workload.GENERATE)):
            if _settled(getattr(desired.spec, gate)) != _settled(getattr(current.release, gate)):
                yield f"the {gate} gate's settings"
    if not desired.settings or desired.release or current.release.is_worker:
        return
    if not host.gateway["is_key_same"]:
        yield "the gateway's key"
    for part, name in UPDATES.items():
        if applied and applied.fingerprint.get(part) != desired.settings.fingerprint[part]:
            yield name
    if applied and applied.digests.get("certificate") != host.digests["certificate"]:
        yield "the gateway's certificate"


def _settled(gate: Mapping[str, Any]) -> dict[str, Any]:
    """A commit turns that one off. A record lacks the settings that came after it was written."""
    return {name: value for name, value in gate.items() if name != "new_reference" and value is not None}


def _altered(applied: Applied | None, host: Observed) -> Iterator[str]:
    for name, subject in KEPT_IN_LINE.items():
        if applied and applied.digests.get(name) != host.digests[name]:
            yield f"{subject} changed since the last pivot"


def _is_applied(desired: Desired, current: Deployment, applied: Applied | None, host: Observed) -> bool:
    """Whether the last complete pivot had this very input, so that staging it again could change nothing."""
    if not (desired.spec and desired.settings and applied) or desired.settings.is_always_staged:
        return False
    engine = desired.spec.engine.source
    # A wheel can be replaced where it lies.
    is_named_for_good = source.kind_of(engine) in ("commit", "version", "image") and not source.can_move(engine)
    is_fixed = engine == current.release.engine["path"] or is_named_for_good
    lacks_packages = set(host.missing_packages) & set(host.system.get("packages", []))
    is_at_rest = not (host.switching or host.locked_by or lacks_packages)
    return is_fixed and is_at_rest and (applied.release, applied.fingerprint) == (current.id, desired.fingerprint)
