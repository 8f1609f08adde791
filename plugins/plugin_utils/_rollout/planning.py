"""The second step of every run, taken once for the fleet: resolve what is desired, plan, and say who does what."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable, Mapping
from dataclasses import replace

from ...module_utils._base import values
from ...module_utils._base.errors import Refusal
from ...module_utils._base.progress import some
from ...module_utils._engine import commits, source
from ...module_utils._spec.deployment import Deployment, Rollout, label
from ...module_utils._weights.hub.repository import is_commit
from .._desired import rollback
from .._desired.plan import Action, Desired, plan
from .._desired.spec import ServiceSpec
from . import accuracy, bystanders, care, folders, gating, groups, joining, neighbours, policy, status, workflow
from .attempt import Attempt, Command, Fleet, Outcome, Place
from .run import Run, having, services_in

VERBS = {"none": "check", "update": "check and update", "create": "set up"}
# These leave every host alone if one is refused. The others go on with the rest.
ALL_OR_NOTHING = (
    Command.PIVOT,
    Command.PLAN,
    Command.ROLLBACK,
    Command.RESTART,
    Command.SWEEP,
    Command.BISECT,
    Command.EXPORT,
)


def plan_fleet(run: Run, own: Attempt) -> Fleet:
    """Each service is planned by itself, across the hosts that have it."""
    hosts = {host: replace(each, fleet=run.play_hosts or run.batch) for host, each in run.hosts(own).items()}
    for service in services_in(hosts):
        hosts.update(joining.joined(run.about(service), having(hosts, service)))
    troubled = [host for host, each in hosts.items() if any(it.notes for it in each.all)]
    # A lost host may be the very reason for a workflow's rollback. It fails the job, but must not hold the others back.
    is_undoing = own.command == Command.ROLLBACK and any(each.wants.get("workflow") for each in hosts.values())
    if troubled and own.command in ALL_OR_NOTHING and not is_undoing:
        return _all_stopped(hosts)
    began, sound = _fresh_rollout(), {host: each for host, each in hosts.items() if host not in troubled}
    for service in services_in(sound):
        fleet = {
            host: replace(each, given_up=troubled, rollout=began)
            for host, each in having(hosts, service).items()
            if host in sound
        }
        try:
            left = bystanders.among(fleet, sound, run.declared.asked_for)
            fleet = {host: each for host, each in fleet.items() if host not in left}
            hosts.update({**left, **(PLANNERS[own.command](run.about(service), fleet) if fleet else {})})
        except Refusal as refusal:
            hosts.update({host: each.ends(Outcome.REFUSED, str(refusal)) for host, each in fleet.items()})
            if own.command in ALL_OR_NOTHING and not is_undoing:
                return _all_stopped(hosts)
    if own.command in (Command.PIVOT, Command.PLAN):
        hosts = {host: neighbours.checked(each) for host, each in hosts.items()}
        if any(it.outcome == Outcome.REFUSED for each in hosts.values() for it in each.all):
            return _all_stopped(hosts)
    if own.command in (Command.PIVOT, Command.ROLLBACK, Command.RESTART):
        run.say(_described({it.title: it for host in sound for it in hosts[host].all}))
    return hosts


def _all_stopped(hosts: Fleet) -> Fleet:
    return {
        host: each.with_all(policy.refuse_all({it.service: it for it in each.all}).values())
        for host, each in hosts.items()
    }


def _described(fleet: Fleet) -> str:
    hosts_of: dict[str, list[str]] = {}
    for host, each in fleet.items():
        action = each.command.value if each.command == Command.RESTART else each.plan.action.value
        why = f", since {'; '.join(each.plan.reasons)}" if each.plan.reasons else ""
        if not (each.outcome.is_trouble and each.notes):
            hosts_of.setdefault(
                f"{VERBS.get(action, action)}{why}" if each.next or each.outcome == Outcome.STAGED else "nothing to do",
                [],
            ).append(host)
    return "\n".join(f"plan for {some(hosts)}: {what}" for what, hosts in hosts_of.items())


def _pivot(run: Run, fleet: Fleet) -> Fleet:
    leaving = _planned({host: each for host, each in fleet.items() if each.wants.get("state") == "absent"})
    staying = {host: each for host, each in fleet.items() if host not in leaving}
    removals = {host: each.ends(Outcome.STAGED if each.before else Outcome.UNCHANGED) for host, each in leaving.items()}
    return {**removals, **(_changed(run, staying) if staying else {})}


def _changed(run: Run, fleet: Fleet) -> Fleet:
    fleet = _planned(_resolved(run, _placed(fleet, groups.declared(fleet, run.inventory))))
    fleet = {host: replace(each, place=groups.with_generation(each.place, fleet)) for host, each in fleet.items()}
    rollout, staged = policy.rollout_of(fleet, _this_rollout(fleet)), policy.to_stage(fleet)
    return {
        host: _to_stage(replace(each, rollout=rollout, spec=_led_from(each.wanted, staged)))
        if host in staged
        else _left_as_it_is(each)
        for host, each in fleet.items()
    }


def _led_from(spec: ServiceSpec, staged: set[str]) -> ServiceSpec:
    """A leader that is not staged has the engine that this host has, so there is nothing to take from it."""
    return spec if spec.engine.leader in staged else replace(spec, engine=replace(spec.engine, leader=""))


def _left_as_it_is(attempt: Attempt) -> Attempt:
    attempt = attempt.ends(Outcome.UNCHANGED, *status.untouched(attempt.found))
    if attempt.wants["workflow"]:
        entry = workflow.staged(attempt.found.record, attempt.serving, attempt.wants["staged"], attempt.title)
        attempt = replace(attempt, artifacts={"vllm_pivot_staged": entry})
    return attempt


def _to_stage(attempt: Attempt) -> Attempt:
    # The lock would refuse such a host too, but a step before it could fail first, and for a misleading reason.
    if attempt.found.dispute and not attempt.observed.switching:
        return attempt.ends(Outcome.FAILED, attempt.found.dispute)
    return replace(attempt, next="stage")


def _rollback(run: Run, fleet: Fleet) -> Fleet:
    first, services = next(iter(fleet.values())), {host: each.found for host, each in fleet.items()}
    if first.wants["workflow"]:
        return _undo_workflow(run, fleet)
    if disputed := {host: each for host, each in fleet.items() if _to_stage(each).notes}:
        return policy.refuse_all({**fleet, **{host: _to_stage(each) for host, each in disputed.items()}})
    name = first.wants["rollback_to"]
    return _going_back(run, fleet, rollback.named(services, name) if name else rollback.of_last_rollout(services))


def _undo_workflow(run: Run, fleet: Fleet) -> Fleet:
    """A host that cannot go back fails the job, and holds no other up."""
    targets, stuck = {}, {}
    for host, each in fleet.items():
        try:
            targets[host] = workflow.undoing(each.found.record, each.wants["staged"], each.title)
        except Refusal as refusal:
            stuck[host] = each.ends(Outcome.REFUSED, str(refusal))
    rest = {host: replace(fleet[host], given_up=[*fleet[host].given_up, *stuck]) for host in targets}
    return {**_going_back(run, rest, targets), **stuck}


def _going_back(run: Run, fleet: Fleet, targets: Mapping[str, Deployment | str | None]) -> Fleet:
    """In place of a release, a host can have the reason for which it is left alone."""
    going = {host: target for host, target in targets.items() if isinstance(target, Deployment)}
    fleet, rollout = (
        _placed(fleet, groups.recorded(fleet, run.inventory, going)),
        replace(_this_rollout(fleet), is_undo=True),
    )
    moving = _planned(
        {
            host: replace(
                fleet[host], release=replace(target.release, address=fleet[host].wants["address"]), rollout=rollout
            )
            for host, target in going.items()
        }
    )
    staged = policy.to_stage(moving)

    def decided(attempt: Attempt) -> Attempt:
        if attempt.host not in staged:
            why = targets[attempt.host] or "The last rollout did not move it, or it is back already."
            notes = [*([f"left alone. {why}"] if isinstance(why, str) else []), *status.drift(attempt.found)]
            return attempt.ends(Outcome.DRIFTED if attempt.found.drift else Outcome.UNCHANGED, *notes)
        if gone := attempt.found.gone.get(going[attempt.host].id):
            remedy = "Pivot to it instead, or give vllm_pivot_rollback_to one that the status playbook lists."
            return attempt.ends(Outcome.FAILED, f"{label(going[attempt.host])} cannot start: {gone}. {remedy}")
        return replace(moving[attempt.host], next="stage")

    return {host: decided(each) for host, each in fleet.items()}


def _restart(run: Run, fleet: Fleet) -> Fleet:
    """One host at a time, whatever the batches of a pivot are."""
    serving = {host: each.before for host, each in fleet.items() if each.before}
    return {
        host: _to_stage(replace(each, release=serving[host].release, wants={**each.wants, "batches": ["1"]}))
        if host in serving
        else each.ends(Outcome.UNCHANGED)
        for host, each in _planned(_placed(fleet, groups.recorded(fleet, run.inventory, serving))).items()
    }


def _care(run: Run, fleet: Fleet) -> Fleet:
    return {host: care.planned(each) for host, each in _planned(fleet).items()}


def _evaluate(run: Run, fleet: Fleet) -> Fleet:
    return {host: accuracy.planned(each) for host, each in _planned(fleet).items()}


def _status(run: Run, fleet: Fleet) -> Fleet:
    if compared := {host: each for host, each in fleet.items() if each.spec}:
        fleet = {**fleet, **_resolved(run, _placed(compared, groups.declared(compared, run.inventory)))}
    return {host: status.row(each, fleet) for host, each in _planned(fleet).items()}


def _verify(run: Run, fleet: Fleet) -> Fleet:
    def decided(attempt: Attempt) -> Attempt:
        if attempt.plan.action != Action.NONE or attempt.found.overrides or not attempt.before:
            return attempt.ends(
                Outcome.FAILED, f"{'; '.join(attempt.plan.reasons) or 'The host serves nothing'}. Run a pivot."
            )
        # A group's worker has no gates of its own.
        if not attempt.found.urls:
            return attempt.ends(Outcome.VERIFIED)
        return replace(attempt, next="gates", gated=gating.of_live(attempt, attempt.before))

    return {host: decided(each) for host, each in _planned(fleet).items()}


def _prune(run: Run, fleet: Fleet) -> Fleet:
    return {host: _to_stage(each) for host, each in _planned(fleet).items()}


def _remove(run: Run, fleet: Fleet) -> Fleet:
    groups.recorded(fleet, run.inventory, dict.fromkeys(fleet))  # refuses a part of a group
    return {host: replace(each, next="remove") for host, each in _planned(fleet).items()}


def _export(run: Run, fleet: Fleet) -> Fleet:
    """One file is one release, so its first host speaks for all."""
    hosts_of: dict[str, list[str]] = {}
    for host, each in fleet.items():
        if each.before:
            hosts_of.setdefault(each.serving, []).append(host)
    if len(hosts_of) != 1:
        listed = "; ".join(f"{', '.join(hosts)} with {serving}" for serving, hosts in hosts_of.items())
        cause = (
            f"The hosts serve different releases: {listed}." if hosts_of else "No host of this run serves a release."
        )
        raise Refusal(cause, "Name a host that serves the one to export, with --limit.")
    first = next(iter(hosts_of.values()))[0]
    return {
        host: replace(each, next="export") if host == first else each.ends(Outcome.RECORDED)
        for host, each in fleet.items()
    }


def _sweep(run: Run, fleet: Fleet) -> Fleet:
    fleet = _placed(fleet, groups.declared(fleet, run.inventory))
    for host, each in fleet.items():
        if each.place.group or (each.before and each.before.group):
            cause = f"A {each.command.value} runs on single hosts, and {host} serves in a group or is declared to."
            raise Refusal(cause, "Leave the group out with --limit.")
    return {host: _to_stage(each) for host, each in _planned(_resolved(run, fleet)).items()}


def _bisect(run: Run, fleet: Fleet) -> Fleet:
    if len(fleet) > 1:
        raise Refusal("A bisection runs on one host.", f"Choose it, as with --limit {next(iter(fleet))}.")
    return _sweep(run, fleet)


def _fit(run: Run, fleet: Fleet) -> Fleet:
    """For the plan playbook, which resolves only what a workflow is to ship."""
    if not any(each.wants["hardware"] for each in fleet.values()):
        fleet = _placed(fleet, groups.declared(fleet, run.inventory))
    if not any(each.wants["workflow"] for each in fleet.values()):
        return {host: replace(each, next="fit") for host, each in fleet.items()}

    def shipping(attempt: Attempt, asked: ServiceSpec, spec: ServiceSpec) -> Attempt:
        entry = workflow.resolved(asked, attempt.wants["asked"], spec)
        weights = " with ".join(f"{each.title} at {each.commit}" for each in spec.weights)
        attempt = attempt.noting(f"will ship the engine {spec.engine.source}", f"will ship {weights}")
        return replace(attempt, next="fit", artifacts={"vllm_pivot_resolved": entry})

    return {host: shipping(each, fleet[host].wanted, each.wanted) for host, each in _resolved(run, fleet).items()}


def _placed(fleet: Fleet, places: Mapping[str, Place]) -> Fleet:
    return {host: replace(each, place=places.get(host, Place())) for host, each in fleet.items()}


def _resolved(run: Run, fleet: Fleet) -> Fleet:
    """Branches, tags and `nightly` are looked up once, for the whole fleet. A host is asked only if there are any."""
    fleet = folders.filled_in(fleet)
    specs = groups.shared({host: each.wanted for host, each in fleet.items()}, fleet)
    revisions = (snapshot.revision for spec in specs.values() for snapshot in spec.weights)
    if all(map(is_commit, revisions)) and not any(source.can_move(spec.engine.source) for spec in specs.values()):
        pinned = commits.pin(values.to_json(specs), endpoint=None, token=None)
    else:
        hub = {
            name: value
            for name, value in run.variables("vllm_model").items()
            if name in ("token", "endpoint") and value
        }
        asked = {"requests": values.to_json(specs), "logins": run.variables("vllm_engine")["registry_logins"], **hub}
        if (answer := run.call("vllm_resolve", asked, 0)).get("failed"):
            raise Refusal(answer["msg"])
        pinned = answer["requests"]
    return {host: replace(each, spec=ServiceSpec.from_json(pinned[host])) for host, each in fleet.items()}


def _planned(fleet: Fleet) -> Fleet:
    def planned(attempt: Attempt) -> Attempt:
        is_compared = attempt.command in (Command.PIVOT, Command.STATUS)
        is_absent = attempt.command == Command.REMOVE or (is_compared and attempt.wants.get("state") == "absent")
        desired = Desired(attempt.spec, attempt.release, is_absent, attempt.place.group, attempt.settings)
        found = plan({attempt.service: desired}, attempt.observed)[attempt.service]
        if attempt.command == Command.STATUS and attempt.wants.get("state") == "undeclared" and attempt.before:
            found = replace(found, reasons=[*found.reasons, bystanders.UNDECLARED])
        return replace(attempt, plan=found, fingerprint=desired.fingerprint)

    return {host: planned(each) for host, each in fleet.items()}


def _fresh_rollout() -> Rollout:
    return Rollout(uuid.uuid4().hex[:12], time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))


def _this_rollout(fleet: Fleet) -> Rollout:
    """All services of a run have the same, so that a rollback undoes them together."""
    return next((each.rollout for each in fleet.values() if each.rollout), None) or _fresh_rollout()


PLANNERS: dict[Command, Callable[[Run, Fleet], Fleet]] = {
    Command.PIVOT: _pivot,
    Command.ROLLBACK: _rollback,
    Command.RESTART: _restart,
    **dict.fromkeys((Command.DRAIN, Command.RESUME, Command.LOGS, Command.HISTORY), _care),
    Command.STATUS: _status,
    Command.VERIFY: _verify,
    Command.EVALUATE: _evaluate,
    Command.PRUNE: _prune,
    Command.REMOVE: _remove,
    Command.UNINSTALL: _remove,
    Command.SWEEP: _sweep,
    Command.BISECT: _bisect,
    Command.EXPORT: _export,
    Command.PLAN: _fit,
}
