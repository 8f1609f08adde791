"""The steps that bring a release to a host while the old one still serves."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...module_utils._base import waivers
from ...module_utils._base.checks import failure_message
from ...module_utils._base.errors import Refusal
from ...module_utils._engine import audio
from ...module_utils._gates.model import succession
from ...module_utils._spec.release import Release
from ...module_utils._spec.workload import Workload
from ...module_utils._weights.hub import aside
from .._desired import differences, profile
from .._desired.late_options import finalize_options
from . import accuracy, gating, policy, status, workflow
from .attempt import Attempt, Command, Outcome
from .run import Run, StepFailed, checks_of, error_of


def take_up(run: Run, attempt: Attempt) -> Attempt:
    """For a task that only names the service, or that follows a step which has failed."""
    return attempt


def listed(run: Run, attempt: Attempt) -> Attempt:
    """The Hub has the model's files."""
    engine = attempt.wanted.engine
    if not run.arguments["results"]["hub"].get("reads_sound") or engine.lock:
        return attempt
    return replace(attempt, spec=replace(attempt.wanted, engine=replace(engine, pins=audio.with_packages(engine.pins))))


def refused(run: Run, attempt: Attempt) -> Attempt:
    return attempt.ends(Outcome.REFUSED, error_of(run))


def failed(run: Run, attempt: Attempt) -> Attempt:
    return _with_results(run, attempt).ends(Outcome.FAILED, error_of(run))


def proceed(run: Run, attempt: Attempt) -> Attempt:
    """One refusal in preflight stops all hosts before any changes."""
    if not any(it.outcome == Outcome.REFUSED for each in run.hosts(attempt).values() for it in each.all):
        return attempt
    return attempt.with_all(
        each.ends(Outcome.NOT_STARTED) for each in attempt.all if each.next or each.outcome == Outcome.STAGED
    )


def lock(run: Run, attempt: Attempt) -> Attempt:
    if attempt.is_locked:
        return attempt
    if attempt.observed.needs_migration and (answer := run.call("vllm_agent", {}, 0)).get("failed"):
        raise StepFailed(attempt, answer)
    if (answer := run.switch(attempt, "lock")).get("failed"):
        raise StepFailed(attempt, answer)
    verb = "would put right" if run.check_mode else "put right"
    return replace(attempt.noting(*(f"{verb}: {each}" for each in answer["mended"])), is_locked=not run.check_mode)


def hold(run: Run, attempt: Attempt) -> Attempt:
    """Locks a host that is to change outside a switch. One that cannot be locked stays in the play."""
    if attempt.next in ("", "read"):
        return attempt
    try:
        return replace(lock(run, attempt), next="prune" if attempt.command == Command.PRUNE else attempt.next)
    except StepFailed as failure:
        return attempt.ends(Outcome.FAILED, str(failure))


def finalize(run: Run, attempt: Attempt) -> Attempt:
    """Some options wait for the fit's layout, or for the engine's version."""
    results = run.arguments["results"]
    layout = _fit(run).get("layout") or attempt.wanted.layout
    spec = finalize_options(attempt.wanted, layout, results["engine"]["engine"]["version"], attempt.observed.gpus)
    return replace(attempt, spec=spec)


def assemble(run: Run, attempt: Attempt) -> Attempt:
    return replace(_with_results(run, attempt), release=release_of(run, attempt, run.arguments["results"]))


def release_of(run: Run, attempt: Attempt, results: Mapping[str, Any]) -> Release:
    spec, host = attempt.wanted, run.variables("vllm_host")
    engine, asked = results["engine"]["engine"], results["model"]
    media = asked.get("media") or {"serve": {}, "env": {}}
    workload = Workload(asked["workload"]) if asked.get("workload") else _last_workload(attempt)
    return Release(
        name=spec.name,
        layout=spec.layout,
        engine=engine,
        snapshots=tuple(each.snapshot for each in spec.snapshots),
        adapters=tuple(each.snapshot for each in spec.adapters),
        files=spec.files,
        serve={**spec.serve, **asked.get("adapter_options", {}), **media["serve"]},
        env={**spec.env, **media["env"]},
        argv=asked.get("argv") or [],
        smoke=spec.smoke,
        bench=spec.bench,
        quality=spec.quality if workload == Workload.GENERATE else {},
        user=host["user"],
        home=f"{host['dir']}/home/{engine['id']}",
        address=attempt.wants["address"],
        service=attempt.service,
        workload=workload,
        share=spec.share,
        group=attempt.place.group,
        request=spec.request,
    )


def _last_workload(attempt: Attempt) -> Workload:
    """In check mode there may be no engine to ask."""
    same = (
        each.release
        for each in attempt.found.record.served
        if each.release.model.repo == attempt.wanted.snapshots[0].repo
    )
    return next((each.workload for each in same), Workload.GENERATE)


def staged(run: Run, attempt: Attempt) -> Attempt:
    """Keeps what the host said when it wrote the release's units."""
    said = {key: run.arguments["results"]["units"][key] for key in ("id", "label", "up_to_date", "in_place")}
    said["up_to_date"] &= attempt.command != Command.RESTART
    target = attempt.release
    if attempt.command == Command.ROLLBACK and target and said["id"] == attempt.serving_id != target.id:
        cause = (
            f"The engine {target.engine['path']} no longer holds the build with which that release passed,"
            " or that release differs from the current one only in that it fetched media from any address."
        )
        raise Refusal(cause, "Put that build back, or name another release with vllm_pivot_rollback_to.")
    attempt = gating.with_fresh_reference(run, replace(attempt, staged=said))
    if target and not said["up_to_date"]:
        attempt = _with_differences(run, attempt, target)
        if outlook := run.arguments["results"]["units"].get("standby"):
            attempt = attempt.with_gates({"fit": [*attempt.gates.get("fit", []), *outlook]})
        require_sandbox(run, attempt, target.smoke)
    attempt = accuracy.staged(run, attempt)
    if attempt.command == Command.PIVOT and attempt.wants["workflow"] and not run.check_mode:
        entry = workflow.staged(attempt.found.record, said["label"], attempt.wants["staged"], attempt.title)
        attempt = replace(attempt, artifacts={"vllm_pivot_staged": entry})
    return attempt


def _with_differences(run: Run, attempt: Attempt, target: Release) -> Attempt:
    attempt = attempt.noting(*(attempt.spec.taken_over if attempt.spec else []))
    if not attempt.before:
        return attempt
    old = attempt.before.release
    # A rollback returns to what clients once had.
    waived = attempt.wants["waive"] if attempt.spec else ["same_work"]
    if found := waivers.apply(succession.checks(old, target), waived):
        attempt = attempt.with_gates({"model": [*attempt.gates.get("model", []), *found]})
    if cause := failure_message(found):
        raise StepFailed(attempt, {"msg": cause, "checks": found})
    lock = run.arguments["results"].get("engine", {}).get("lock") if attempt.spec else None
    return replace(attempt, differences=differences.between(old, target, attempt.found.lock, lock))


def require_sandbox(run: Run, attempt: Attempt, smoke: Mapping[str, Any]) -> None:
    """Before the stop, so that no host leaves service for a gate that cannot run. A group's worker runs no gates."""
    would_be_installed = run.check_mode and attempt.spec and "bubblewrap" in attempt.observed.missing_packages
    if attempt.place.head or would_be_installed or (attempt.release and attempt.release.workload != Workload.GENERATE):
        return
    if (answer := run.call("vllm_sandbox_check", {"smoke": smoke}, 0)).get("failed"):
        raise Refusal(answer["msg"])


def ready(run: Run, attempt: Attempt) -> Attempt:
    """The last step of staging, which all hosts take together."""
    if not attempt.next:
        return attempt
    attempt = policy.staged_outcome(attempt, run.fleet(attempt), check_mode=run.check_mode)
    if attempt.outcome != Outcome.STAGED:
        return attempt.noting(*status.untouched(attempt.found))
    # Compile caches fit another host that has the same cards and release.
    cards = sorted({gpu["name"] for gpu in attempt.observed.gpus})
    can_share = attempt.wants["share_compile_cache"] and cards and not attempt.place.group
    cache = {
        "key": str([attempt.staged["id"], cards]),
        "file": f"{run.scratch}/{attempt.holder['id']}-{attempt.service}.tar",
    }
    return replace(attempt, cache=cache if can_share else {})


def fitted(run: Run, attempt: Attempt) -> Attempt:
    """The plan playbook's row."""
    if not attempt.next:
        return attempt
    attempt = _with_results(run, attempt).with_gates(attempt.gates).noting(*attempt.wanted.taken_over)
    fit = dict(_fit(run))
    if "speculation" in fit:
        fit["speculation"] = [*fit["speculation"], *_own_speculation(attempt)]
    noise = (
        "checks",
        "changed",
        "failed",
        "msg",
        "exception",
        "invocation",
        "item",
        "ansible_loop_var",
        "failed_when_result",
    )
    figures = {
        "model": attempt.wanted.name,
        "hardware": attempt.wants["hardware"] or attempt.observed.gpus,
        "nodes": attempt.wants["nodes"],
        "fit": {key: value for key, value in fit.items() if key not in noise},
    }
    has_failed = any(each["status"] == "fail" for checks in attempt.gates.values() for each in checks)
    serving = "-" if attempt.wants["hardware"] else attempt.serving
    return replace(attempt.ends(Outcome.FAILED if has_failed else Outcome.PLANNED), figures=figures, serving=serving)


def _own_speculation(attempt: Attempt) -> list[str]:
    layers = (
        profile.parse(attempt.wanted.request.profile).layers(attempt.observed.gpus) if attempt.wanted.request else []
    )
    config = {key: value for each in layers for key, value in each.speculative.items()}
    draft = f", with the draft {config['model']}" if config.get("model") else ""
    return (
        [f"With speculative=true, the profile uses {config.get('method', 'a draft model')}{draft}."] if config else []
    )


def _fit(run: Run) -> Mapping[str, Any]:
    """Empty for a host without cards."""
    found: list[Mapping[str, Any]] = run.arguments["results"]["fit"].get("results", [])
    return found[0] if found else {}


def _with_results(run: Run, attempt: Attempt) -> Attempt:
    found = {name: checks_of(result) for name, result in run.arguments["results"].items()}
    if not found:
        return attempt
    found["engine"] = found.get("engine") or found.get("packages", [])
    found["model"] = found.get("code", []) + found.get("model", [])
    early = found.get("preview", []) + found.get("small files", [])
    found["weights"] = [each for each in early if each["name"] == aside.CHECK] + [
        each for name in ("weights", "folders", "adapters") for each in found.get(name, [])
    ]
    return attempt.with_gates({gate: found.get(gate, []) for gate in ("fit", "gpus", "engine", "model", "weights")})
