"""The day-to-day playbooks: drain, resume, logs and history. A restart is a switch, and is planned with those."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._base.checks import failure_message
from . import gating
from .attempt import Attempt, Command, Outcome
from .run import Run


def planned(attempt: Attempt) -> Attempt:
    service, current = attempt.found, attempt.before
    if attempt.command in (Command.LOGS, Command.HISTORY):
        return replace(attempt, next="read")
    if current and current.release.is_worker:
        return attempt.ends(Outcome.UNCHANGED, "a group's worker, whose head has the gateway")
    if attempt.command == Command.DRAIN:
        return replace(attempt, next="drain") if current else attempt.ends(Outcome.UNCHANGED)
    if not service.drained:
        return attempt.ends(Outcome.UNCHANGED, "it is not drained")
    if not current or service.silent:
        why = "; ".join(service.silent) or "it serves nothing"
        return attempt.ends(Outcome.FAILED, f"It stays drained, since {why}. Wait if it is loading, or run a pivot.")
    return replace(attempt, next="gates", gated={**gating.of_live(attempt, current), "bench": [], "again": False})


def attend(run: Run, attempt: Attempt) -> Attempt:
    if not attempt.next:
        return attempt
    if attempt.command == Command.RESUME:
        attempt = gating.with_results(attempt, run.arguments["gates"])
        if failure_message(attempt.gates["smoke"]):
            return attempt.ends(Outcome.FAILED, "It stays drained.")
    given = {name: attempt.wants[name] for name in ("logs_of", "lines")}
    answer = run.switch(attempt, attempt.command.value, replaces=attempt.serving_id, gates=attempt.gates, **given)
    if answer.get("failed"):
        return attempt.ends(Outcome.RECORDED if attempt.command == Command.LOGS else Outcome.FAILED, answer["msg"])
    if attempt.command == Command.RESUME:
        return attempt.ends(Outcome.WOULD_RESUME if run.check_mode else Outcome.RESUMED)
    if attempt.command == Command.DRAIN:
        still = [f"{answer['in_flight']} requests are still running, and were not cut off"] * bool(answer["in_flight"])
        return attempt.ends(Outcome.WOULD_DRAIN if run.check_mode else Outcome.DRAINED, *still)
    return replace(attempt.ends(Outcome.RECORDED), figures={attempt.command.value: answer[attempt.command.value]})
