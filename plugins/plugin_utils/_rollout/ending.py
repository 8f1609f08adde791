"""The last steps of a run: a removal, a prune's row, giving up the lock, and the report."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils._base import fs
from .._report import gate_table, plan_table, webhook
from . import policy
from .attempt import Attempt, Command, Fleet, Outcome
from .run import Run

REPORT_FORMAT = 1
IN_LINE = (Outcome.UNCHANGED, Outcome.UPDATED, Outcome.SWITCHED)
# After these, Prometheus may have other replicas to scrape, or the same under other labels.
MOVED = (Outcome.UPDATED, Outcome.SWITCHED, Outcome.TAKEN_BACK, Outcome.REMOVED, Outcome.UNINSTALLED)
REWRITTEN = {"gateway": "the gateway's settings", "certificate": "the gateway's certificate", "agent": "the agent"}


def remove(run: Run, attempt: Attempt) -> Attempt:
    """Without the lock step, which refuses the very hosts for which this is the way out."""
    run.result["is_leaving"] = False
    if not attempt.next:
        return attempt
    attempt = replace(attempt, is_locked=not run.check_mode)
    if (answer := run.switch(attempt, "remove")).get("failed"):
        return attempt.ends(Outcome.FAILED, answer["msg"])
    if attempt.command == Command.UNINSTALL:
        run.result["is_leaving"] = True
        return replace(attempt, next="uninstall", staged={"units": answer["units"]})
    if run.check_mode:
        return attempt.ends(Outcome.WOULD_REMOVE)
    return replace(attempt.ends(Outcome.REMOVED), serving="nothing", serving_id="")


def uninstalled(run: Run, attempt: Attempt) -> Attempt:
    if not attempt.next:
        return attempt
    if not run.check_mode:
        attempt = replace(attempt, serving="nothing", serving_id="")
    if "lines" not in (result := run.arguments["results"]["uninstall"]):
        return attempt.ends(Outcome.FAILED, result["msg"])
    verb, done = ("would remove", Outcome.WOULD_UNINSTALL) if run.check_mode else ("removed", Outcome.UNINSTALLED)
    units = [f"{verb} unit {name}" for name in attempt.staged["units"]]
    # The lock has gone with the rest, and giving it back would make its folder again.
    attempt = replace(attempt, is_locked=False)
    return attempt.ends(done if units or result["changed"] else Outcome.UNCHANGED, *units, *result["lines"])


def pruned(run: Run, attempt: Attempt) -> Attempt:
    if not attempt.next:
        return attempt
    if "lines" not in (result := run.arguments["results"]["prune"]):
        return attempt.ends(Outcome.FAILED, result["msg"])
    done = Outcome.WOULD_PRUNE if run.check_mode else Outcome.PRUNED
    return attempt.ends(done if result["changed"] else Outcome.UNCHANGED, *result["lines"])


def unlock(run: Run, attempt: Attempt) -> Attempt:
    """What is reported is what the host says here, after its last step. A lock that stays behind expires."""
    if not attempt.is_locked:
        return attempt
    is_applied = attempt.command == Command.PIVOT and attempt.outcome in IN_LINE
    fingerprint = attempt.fingerprint if is_applied else None
    answer = run.switch(
        attempt, "unlock", question=attempt.wants["question"], replaces=attempt.serving_id, fingerprint=fingerprint
    )
    attempt = replace(attempt, is_locked=False)
    if answer.get("failed") or not attempt.release or attempt.outcome not in (*IN_LINE, Outcome.TAKEN_BACK):
        return attempt
    if answer["id"] != attempt.serving_id:
        return replace(
            attempt.ends(Outcome.FAILED, "Something else changed the host during this run."), serving=answer["serving"]
        )
    before = attempt.observed.digests
    rewritten = [
        f"updated: {what}"
        for name, what in REWRITTEN.items()
        if attempt.before and answer["digests"][name] != before[name]
    ]
    notes = [*rewritten, *(f"drift: {each}" for each in answer["drift"])]
    return attempt.noting(*(each for each in notes if each not in attempt.notes))


def report(run: Run, own: Attempt) -> Fleet:
    """Once for the whole fleet. The hosts in trouble are then failed by the next task."""
    fleet = {host: policy.final_outcome(each, check_mode=run.check_mode) for host, each in run.fleet(own).items()}
    rows = {host: each.row for host, each in fleet.items()}
    table = "\n\n".join(filter(None, [plan_table.render(rows), gate_table.render(rows)]))
    artifacts: dict[str, Any] = {"vllm_pivot_report": rows, "vllm_pivot_table": table}
    for host, each in fleet.items():
        for name, entry in each.artifacts.items():
            artifacts.setdefault(name, {})[host] = entry
    causes = {each.notes[-1] if each.outcome == Outcome.REFUSED else "" for each in fleet.values()}
    troubled = [host for host, each in fleet.items() if each.outcome.is_trouble]
    run.result.update(
        table=table,
        troubled=troubled,
        moved=[host for host, each in fleet.items() if each.outcome in MOVED],
        is_one_refusal=len(causes) == 1 and all(causes),  # which is then said once
        ansible_stats={"data": artifacts, "per_host": False, "aggregate": False},
    )
    if run.notify_url and not run.check_mode:
        message = webhook.message(own.command.value, rows, troubled, gate_table.render(rows))
        if why := webhook.post(run.notify_url, message):
            run.result["table"] += f"\n\nThe webhook in vllm_pivot_notify_url was not told: {why}."
    if path := run.report_file:
        fs.write_json(Path(path).expanduser(), {"format": REPORT_FORMAT, "hosts": rows})
    return fleet


def fail(run: Run, attempt: Attempt) -> Attempt:
    """For a host in trouble. Ansible and AWX count one that was lost as unreachable."""
    warning = ": THIS HOST MAY BE SERVING NOTHING" if attempt.outcome == Outcome.ROLLBACK_FAILED else ""
    message = f"{attempt.outcome.value}{warning}. The table above says why."
    run.result["msg"] = attempt.notes[-1] if attempt.outcome == Outcome.REFUSED else message
    run.result["unreachable" if attempt.outcome == Outcome.LOST else "failed"] = True
    return attempt
