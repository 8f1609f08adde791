"""The steps of a bisection. Each build starts as a sweep's layout does, as a switch that is never committed."""

from __future__ import annotations

import math
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils._base import fs, values
from ...module_utils._base.errors import Refusal
from ...module_utils._engine import cuda
from ...module_utils._gates.smoke import arguments
from ...module_utils._spec.options import to_argv
from ...module_utils._spec.release import is_folder
from .._bisect import listing, report
from .._bisect.search import GATES, Failure, Search, Trial
from .._desired.spec import ServiceSpec
from . import accuracy, gating, staging
from .attempt import Attempt, Outcome
from .run import Result, Run, StepFailed, checks_of, error_of

GO_ON = "Run the same command again, and it goes on from here."


def open_search(run: Run, attempt: Attempt) -> Attempt:
    """While the host still serves."""
    given, spec = run.variables("vllm_pivot"), attempt.wanted
    good, bad, gate = str(given["good"]).strip(), str(given["bad"]).strip(), given["bisect_gate"]
    if not (good and bad):
        raise Refusal("A bisection needs both its ends.", "Give -e good=COMMIT -e bad=COMMIT.")
    if (gate == "quality" and not spec.quality) or (gate in ("bench", "smoke again") and not spec.bench["concurrency"]):
        raise Refusal(f"The profile of {spec.name} has no {gate} gate to bisect on.", "Add its settings.")
    listed = listing.read(Path(path).expanduser(), good, bad) if (path := given["bisect_commits"]) else []
    release = [spec.layout, spec.serve, spec.env, spec.smoke, spec.bench, spec.quality, spec.engine.pins]
    identity = fs.fingerprint([good, bad, gate, listed, release, [each.snapshot.identity for each in spec.weights]])[
        :16
    ]
    attempt = replace(staging.lock(run, attempt), bisection={"identity": identity, "spec": values.to_json(spec)})
    found = _journal(
        run, attempt, "open", compare=None if listed else {"api": given["bisect_api"], "good": good, "bad": bad}
    )
    commits = dict(listed or found.get("commits", []))
    search = Search.from_json(found["search"]) if found["search"] else Search(list(commits), commits, gate)
    if len(search.commits) < 2:
        raise Refusal(f"{bad} does not come after {good}.", "Give the older commit as good.")
    # An end that could not be judged gets another try.
    search = replace(search, trials=tuple(each for each in search.trials if each != search.wrong_end))
    usual = 2 + math.ceil(math.log2(len(search.commits) - 1))
    plan = f"{len(search.commits) - 1} commits take about {usual} trials, and the host is out of service meanwhile"
    run.say(f"{plan}. {len(search.trials)} are done" if search.trials else plan)
    return attempt.ends(Outcome.PLANNED, plan) if run.check_mode else _advanced(run, attempt, search)


def start_build(run: Run, attempt: Attempt) -> Attempt:
    search, release = _search(attempt), attempt.release
    if not release or search.gate == "model":
        return replace(attempt, gated={"urls": [], "smoke": {}, "bench": [], "again": False})
    staging.require_sandbox(run, attempt, release.smoke)
    good = search.trials[0].measured if search.trials else {}
    runs = GATES[: GATES.index(search.gate or "quality") + 1]
    exams = []
    if release.quality and "quality" in runs:
        settings = {**release.quality, "on_loss": "fail"}
        accuracy.ask(run, attempt, settings, "prepare")
        earlier = [{"id": good["id"], "label": "the good build"}] if good else []
        exam = accuracy.arguments(run, attempt, settings, release.id, earlier)
        exams = [{**exam, "served": [*exam["served"], *(each["id"] for each in earlier)]}]
    answer = run.switch(attempt, "start", release=release)
    attempt = replace(attempt, started={"is_touched": not answer.get("untouched")})
    if answer.get("failed"):
        raise StepFailed(attempt, answer)
    gated = gating.of_release(attempt, release, answer)
    reference = {"reference": {**good["reference"], "source": "the good build"}} if good.get("reference") else {}
    bench = {**gated["bench"][0], "baseline": good.get("points", []), "on_regression": "fail"}
    has_bench = "bench" in runs and search.gate != "quality"
    gated = {
        "urls": gated["urls"] if "smoke" in runs else [],
        "smoke": {**arguments.against(release, None), **reference},
        "bench": [bench] if has_bench else [],
        "again": gated["again"] and has_bench and "smoke again" in runs,
        "quality": exams,
    }
    return replace(attempt, gated=gated)


def judge_build(run: Run, attempt: Attempt) -> Attempt:
    """After the gates, or in the rescue of whatever failed before."""
    search, results, gates = _search(attempt), run.arguments["results"], run.arguments["gates"]
    gated = gating.with_results(replace(attempt, gates={}), gates)
    failure = _failure(run, gated) if run.arguments["failure"] else None
    measured = {}
    if attempt.release and not failure and not search.trials:
        reference = gates[0].get("reference")
        measured = {"id": attempt.release.id, "reference": reference, "points": gated.figures.get("points", [])}
    build = _described(attempt, results["engine"]) if results["engine"].get("engine") else {}
    trial = Trial(attempt.bisection["commit"], search.verdict_on(failure), failure, build, measured)
    why = f" ({failure.gate or 'install'}: {', '.join(failure.signs)})" if failure else ""
    run.say(f"{trial.commit[:12]} is {trial.verdict}{why}")
    search = replace(search, trials=(*search.trials, trial))
    try:
        return _advanced(run, attempt, search)
    except Refusal as refusal:
        return replace(attempt.noting(str(refusal)), bisection={**attempt.bisection, "commit": ""})


def close_search(run: Run, attempt: Attempt) -> Attempt:
    """Once the host's own release is back."""
    search, is_back = _search(attempt), attempt.outcome == Outcome.SWEPT
    is_over, wrong = not search.candidates(), search.wrong_end
    try:
        _journal(run, attempt, "close" if is_over and is_back else "save", search=values.to_json(search))
    except Refusal as refusal:
        attempt = attempt.noting(str(refusal))
    failed = Outcome.FAILED if is_back else attempt.outcome
    if wrong:
        return attempt.ends(failed, _not_as_given(search, wrong))
    if not is_over:
        reasons = (each["reason"] for each in attempt.failures)
        return attempt.ends(failed, *reasons, f"{len(search.span) - 1} commits are still in question. {GO_ON}")
    text = report.markdown(search, _setting(attempt))
    for secret in attempt.found.record.secrets:
        text = text.replace(secret, "********")
    path = Path(run.variables("vllm_pivot")["bisect_file"] or f"bisect-{search.span[-1][:12]}.md").expanduser()
    attempt = replace(
        attempt, artifacts={"vllm_pivot_bisection": text}, figures={"suspects": search.span[1:], "bisection": text}
    )
    try:
        fs.write(path, text)
        where = f"The report is in {path}."
    except OSError as error:
        where = f"The report could not be written to {path}: {error.strerror}."
    return attempt.ends(Outcome.BISECTED if is_back else failed, report.finding(search), where)


def _advanced(run: Run, attempt: Attempt, search: Search) -> Attempt:
    """Saves the search, and chooses the next commit that has a wheel."""
    spec = ServiceSpec.from_json(attempt.bisection["spec"])
    wheels = {"index": spec.engine.index, "variants": cuda.variants(spec.engine.variant, spec.engine.driver)}
    candidates = search.candidates()
    missing = _journal(run, attempt, "save", search=values.to_json(search), candidates=candidates, **wheels)["missing"]
    search = replace(search, trials=(*search.trials, *(Trial(each, "no wheel") for each in missing)))
    commit = next(iter(candidates[len(missing) :]), "")
    if commit:
        run.say(f"trying {commit[:12]}, with {len(search.span) - 1} commits in question")
    return replace(
        attempt,
        bisection={**attempt.bisection, "search": values.to_json(search), "commit": commit},
        spec=replace(spec, engine=replace(spec.engine, source=commit, leader="", lock=None)),
        release=None,
        started={},
        gated={},
    )


def _failure(run: Run, attempt: Attempt) -> Failure:
    result = run.arguments["failure"]["result"]
    if attempt.started.get("is_touched") and not attempt.gated:
        return Failure("start", [(result.get("diagnosis") or {}).get("kind") or "no known cause"], [result["msg"]])
    gates = attempt.gates if attempt.gated else {"model": checks_of(run.arguments["results"]["model"])}
    for gate in GATES:
        if failed := [each for each in gates.get(gate, []) if each["status"] == "fail"]:
            return Failure(
                gate, [each["name"] for each in failed], [f"{each['name']}: {each['detail']}" for each in failed]
            )
    return Failure("", [run.arguments["failure"]["task"].rpartition("| ")[2]], [error_of(run)])


def _not_as_given(search: Search, trial: Trial) -> str:
    end = f"The {'good' if trial.commit == search.commits[0] else 'bad'} end, {trial.commit[:12]},"
    if trial.verdict == "no wheel":
        return f"{end} has no wheel for this host. Give a commit near it that has one."
    if trial.verdict == "good":
        return (
            f"{end} passes {f'the {search.gate} gate' if search.gate else 'every gate'}, so there is nothing to find."
        )
    evidence = " ".join(trial.failure.evidence) if trial.failure else ""
    return f"{end} {'fails too' if trial.verdict == 'bad' else 'could not be judged'}. {evidence}"


def _described(attempt: Attempt, installed: Mapping[str, Any]) -> dict[str, Any]:
    spec, release = attempt.wanted, attempt.release
    env, argv = (release.env, release.argv) if release else (spec.env, to_argv(spec.serve))
    model = spec.snapshots[0]
    words = ["vllm", "serve", model.repo, *[f"--revision={model.commit}"] * (not is_folder(model.repo)), *argv]
    command = " ".join([*(f"{name}={shlex.quote(value)}" for name, value in env.items()), shlex.join(words)])
    packages = (installed.get("lock") or {}).get("packages", [])
    # An address may be that of a private index.
    named = [each.partition(" @ ")[0] for each in packages]
    return {"version": installed["engine"]["version"], "packages": named, "command": command}


def _setting(attempt: Attempt) -> list[str]:
    host, cards = attempt.observed, attempt.observed.gpus
    names = " and ".join(sorted({each["name"] for each in cards}))
    hardware = f"{len(cards)}x {names}, with driver {cards[0].get('driver')}" if cards else "No GPU"
    return [hardware, f"{host.system.get('id')} {host.system.get('version')} on {host.machine}"]


def _search(attempt: Attempt) -> Search:
    return Search.from_json(attempt.bisection["search"])


def _journal(run: Run, attempt: Attempt, step: str, **given: Any) -> Result:
    own = {
        "step": step,
        "service": attempt.service,
        "identity": attempt.bisection["identity"],
        "host_dir": attempt.wants["dir"],
    }
    if (answer := run.call("vllm_bisect", {**own, **given}, 0)).get("failed"):
        raise StepFailed(attempt, answer)
    return answer
