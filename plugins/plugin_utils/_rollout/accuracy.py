"""The quality gate in a pivot, and the playbook `evaluate`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils._base.checks import check, failure_message
from ...module_utils._base.errors import Refusal
from ...module_utils._base.progress import duration
from ...module_utils._spec.deployment import Deployment, label
from ...module_utils._spec.workload import Workload
from .._desired import questions
from .._desired.gate_settings import quality_of
from .._desired.settings import Settings
from .._variable_rules import is_unset
from .attempt import Attempt, Command, Fleet, Outcome
from .run import Result, Run, StepFailed, checks_of

# For a guess at the time, on a host that has never asked these questions. The task is as large as GSM8K.
QUESTIONS_IN_A_TASK, TOKENS_IN_AN_ANSWER = 1319, 250


def staged(run: Run, attempt: Attempt) -> Attempt:
    """Leaves the questions on the host, and says what they will cost."""
    settings = attempt.release.quality if attempt.release and attempt.command == Command.PIVOT else {}
    if not settings or attempt.place.head:
        return attempt
    found = ask(run, attempt, settings, "look", earlier=_named(attempt.found.record.served))
    if not (is_gated(attempt) and attempt.staged["in_place"] and attempt.before) or _passed_on(
        attempt, run.fleet(attempt)
    ):
        return attempt
    return attempt.noting(_cost(attempt.before, settings, found))


def is_gated(attempt: Attempt) -> bool:
    """Going back, a restart and a repair bring nothing new."""
    is_new = (
        attempt.command == Command.PIVOT and not attempt.is_taking_back and attempt.staged["id"] != attempt.serving_id
    )
    return bool(is_new and attempt.release and attempt.release.quality.get("gate"))


def prepare_quality(run: Run, attempt: Attempt) -> Attempt:
    """While the old release still serves. It answers the questions first, if it never has."""
    if not (attempt.release and is_gated(attempt)):
        return attempt
    if host := _passed_on(attempt, run.fleet(attempt)):
        return attempt.with_gates({"quality": [check("canary", "pass", f"This release was evaluated on {host}.")]})
    settings, current = attempt.release.quality, attempt.before
    served = _named(attempt.found.record.served)
    ask(run, attempt, settings, "prepare")
    if (
        current
        and attempt.found.urls
        and ask(run, attempt, settings, "look", earlier=served)["answered_by"] != current.id
    ):
        run.say(f"evaluating {label(current)} while it serves, to have something to compare with")
        own = arguments(run, attempt, {**settings, "floor": None}, current.id, [])
        if (answer := run.call("vllm_quality", {**own, "url": attempt.found.urls[0]}, _patience(attempt))).get(
            "failed"
        ):
            if not attempt.found.silent:
                raise StepFailed(attempt, answer)
            attempt = attempt.noting(f"{label(current)} does not answer, so it could not be evaluated.")
    if current and attempt.staged["in_place"]:
        run.say(_cost(current, settings, ask(run, attempt, settings, "look", earlier=served)))
    return replace(attempt, exam=arguments(run, attempt, settings, attempt.staged["id"], served))


def arguments(
    run: Run, attempt: Attempt, settings: Mapping[str, Any], release: str, earlier: Sequence[Any]
) -> dict[str, Any]:
    """For vllm_quality, but for the server's address."""
    served = [each.id for service in attempt.observed.services.values() for each in service.record.served]
    return {
        **_common(run, settings),
        "model": attempt.service,
        "release_id": release,
        "earlier": list(earlier),
        "served": served,
    }


def planned(attempt: Attempt) -> Attempt:
    if attempt.before and not attempt.found.urls:
        return attempt.ends(Outcome.UNCHANGED, "a group's worker, whose head is asked")
    if attempt.before and attempt.before.release.workload != Workload.GENERATE:
        return attempt.ends(Outcome.UNCHANGED, "only a chat model can be evaluated")
    if not attempt.before or attempt.found.silent:
        return attempt.ends(
            Outcome.FAILED, f"{'; '.join(attempt.found.silent) or 'The host serves nothing'}. Run a pivot."
        )
    return replace(attempt, next="evaluate")


def evaluate(run: Run, attempt: Attempt) -> Attempt:
    """It compares with the last release that has answered the same questions, or else with its own last answers."""
    if not (attempt.next and attempt.before):
        return attempt
    try:
        given = Settings.parse({"quality": run.variables("vllm_pivot")["quality"]}).quality
        settings = quality_of(
            {**attempt.before.release.quality, **{name: it for name, it in given.items() if not is_unset(it)}}
        )
        if not settings:
            remedy = "Give its profile a quality section and pivot, or set vllm_pivot_quality."
            raise Refusal(f"{attempt.serving} names no tasks and no dataset.", remedy)
        ask(run, attempt, settings, "prepare")
    except Refusal as refusal:
        return attempt.ends(Outcome.REFUSED, str(refusal))
    if run.check_mode:
        return attempt.ends(Outcome.PLANNED, "It would be evaluated.")
    earlier = _named([*attempt.found.record.history, attempt.before])
    own = {**arguments(run, attempt, settings, attempt.before.id, earlier), "url": attempt.found.urls[0]}
    answer = run.call("vllm_quality", own, _patience(attempt))
    attempt = replace(attempt.with_gates({"quality": checks_of(answer)}), figures=figures_of(answer))
    return attempt.ends(Outcome.FAILED if failure_message(attempt.gates["quality"]) else Outcome.EVALUATED)


def figures_of(answer: Mapping[str, Any]) -> dict[str, Any]:
    return {"quality": {"tasks": answer["figures"], "path": answer["path"]}} if "figures" in answer else {}


def ask(run: Run, attempt: Attempt, settings: Mapping[str, Any], step: str, **more: Any) -> Result:
    engine, dataset = run.variables("vllm_engine"), Path(settings["dataset"] or "")
    given = {
        "questions": questions.read(dataset) if dataset.is_file() else None,
        "endpoint": run.variables("vllm_model")["endpoint"] or None,
        "package_index": engine["package_index"],
        **{name: engine[name] or None for name in ("cache_dir", "wheelhouse")},
    }
    answer = run.call("vllm_quality", {**_common(run, settings), "step": step, **given, **more}, _patience(attempt))
    if answer.get("failed"):
        raise StepFailed(attempt, answer)
    return answer


def _common(run: Run, settings: Mapping[str, Any]) -> dict[str, Any]:
    host = run.variables("vllm_host")
    return {"settings": settings, "host_dir": host["dir"], "user": host["user"]}


def _patience(attempt: Attempt) -> float:
    return float(attempt.wants["switch"]["reconnect_timeout"])


def _named(deployments: Sequence[Deployment]) -> list[dict[str, str]]:
    return [{"id": each.id, "label": label(each)} for each in deployments]


def _passed_on(attempt: Attempt, fleet: Fleet) -> str:
    """Another host that serves this release after it passed this gate, in this run or an earlier one."""
    for host, each in fleet.items():
        gates = each.gates if each.committed else each.before.gates if each.before else {}
        if host != attempt.host and each.serving_id == attempt.staged["id"] and gates.get("quality"):
            return host
    return ""


def _cost(current: Deployment, settings: Mapping[str, Any], found: Mapping[str, Any]) -> str:
    begins = "The quality gate lengthens the canary's outage by"
    if found["seconds"]:
        return f"{begins} about {duration(found['seconds'])}, which the last evaluation took."
    sizes = [found["count"], *[QUESTIONS_IN_A_TASK] * len(settings["tasks"] or ())]
    count = sum(min(size, settings["limit"] or size) for size in sizes)
    if speed := max((each["tok_s"] for each in current.points), default=0):
        tokens = min(TOKENS_IN_AN_ANSWER, settings["max_tokens"] or TOKENS_IN_AN_ANSWER)
        guess = duration(count * tokens / speed)
        return f"{begins} perhaps {guess}, for {count} answers of {tokens} tokens at the bench's speed."
    return f"{begins} the time for about {count} answers. The evaluate playbook measures that while the host serves."
