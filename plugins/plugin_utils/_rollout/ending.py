"""The last steps of a run: a removal, a prune's row, giving up the lock, and the report."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils._base import fs
from ...module_utils._base.bounded import abridged
from ...module_utils._base.progress import some
from ...module_utils._spec.release import DEFAULT_SERVICE
from .._report import accuracy_text, care_text, gate_table, plan_table, webhook
from . import policy
from .attempt import Attempt, Command, Fleet, Outcome
from .run import Run

REPORT_FORMAT = 1
IN_LINE = (Outcome.UNCHANGED, Outcome.UPDATED, Outcome.SWITCHED)
# After these, Prometheus may have other replicas to scrape, or the same under other labels.
MOVED = (Outcome.UPDATED, Outcome.SWITCHED, Outcome.TAKEN_BACK, Outcome.REMOVED, Outcome.UNINSTALLED)
HAVE_A_LOG = (Outcome.ROLLED_BACK, Outcome.ROLLBACK_FAILED, Outcome.NOT_ANSWERING)
CAUSES_SHOWN = 3
REWRITTEN = {"gateway": "the gateway's settings", "certificate": "the gateway's certificate", "agent": "the agent"}


def remove(run: Run, attempt: Attempt) -> Attempt:
    """Without the lock step, which refuses the very hosts for which this is the way out."""
    run.result["is_leaving"] = False
    if not attempt.next:
        return attempt
    if run.declared.asked_for and any(
        each.record.current for name, each in attempt.observed.services.items() if name != attempt.service
    ):
        return retire(run, attempt)
    attempt = replace(attempt, is_locked=not run.check_mode)
    if (answer := run.switch(attempt, "remove")).get("failed"):
        return attempt.ends(Outcome.FAILED, answer["msg"])
    if attempt.command == Command.UNINSTALL:
        run.result["is_leaving"] = True
        return replace(attempt, next="uninstall", staged={"units": answer["units"]})
    if run.check_mode:
        return attempt.ends(Outcome.WOULD_REMOVE)
    return replace(attempt.ends(Outcome.REMOVED), serving="nothing", serving_id="", details={})


def retire(run: Run, attempt: Attempt) -> Attempt:
    """Removes one service, and leaves the gateway and the agent to the others."""
    attempt = replace(attempt, is_locked=not run.check_mode)
    if (answer := run.switch(attempt, "retire")).get("failed"):
        return attempt.ends(Outcome.FAILED, answer["msg"])
    if run.check_mode:
        return attempt.ends(Outcome.WOULD_REMOVE)
    return replace(attempt.ends(Outcome.REMOVED), serving="nothing", serving_id="", details={})


def uninstalled(run: Run, attempt: Attempt) -> Attempt:
    if not attempt.next:
        return attempt
    if not run.check_mode:
        attempt = replace(attempt, serving="nothing", serving_id="", details={})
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
    locked = [each for each in attempt.all if each.is_locked]
    return attempt.with_all([_unlocked(run, each, is_last=each is locked[-1]) for each in locked])


def _unlocked(run: Run, attempt: Attempt, *, is_last: bool) -> Attempt:
    is_applied = attempt.command == Command.PIVOT and attempt.outcome in IN_LINE
    fingerprint = attempt.fingerprint if is_applied else None
    is_news = attempt.outcome not in (Outcome.UNCHANGED, Outcome.NOT_STARTED)
    told = {"outcome": attempt.outcome.value, "reason": _cause(attempt) if attempt.outcome.is_trouble else ""}
    answer = run.switch(
        attempt,
        "unlock",
        question=attempt.wants["question"],
        replaces=attempt.serving_id,
        fingerprint=fingerprint,
        is_last=is_last,
        **(told if is_news else {}),
    )
    attempt = replace(attempt, details=answer.get("details", {}))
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
    hosts = {
        host: each.with_all([_with_drain(policy.final_outcome(it, check_mode=run.check_mode)) for it in each.all])
        for host, each in run.hosts(own).items()
    }
    fleet = {it.title: it for each in hosts.values() for it in sorted(each.all, key=lambda it: it.title)}
    hosts = {host: _foremost(each) for host, each in hosts.items()}
    of_hosts = {host: _row(each) for host, each in hosts.items()}
    rows = {host: each.row for host, each in fleet.items()}
    above = [plan_table.render(rows), care_text.logs(rows), care_text.history(rows), accuracy_text.changes(rows)]
    above += [row.get("bisection", "") for row in rows.values()]
    table = "\n\n".join(filter(None, [*above, gate_table.render(rows)]))
    artifacts: dict[str, Any] = {"vllm_pivot_report": of_hosts, "vllm_pivot_table": table}
    for host, each in fleet.items():
        for name, entry in each.artifacts.items():
            artifacts.setdefault(name, {})[host] = entry
    causes = {each.notes[-1] if each.outcome == Outcome.REFUSED else "" for each in fleet.values()}
    troubled = [host for host, each in fleet.items() if each.outcome.is_trouble]
    run.result.update(
        table=table,
        narrow_table="\n\n".join(filter(None, [*above, gate_table.render(rows, is_narrow=True)])),
        ending=_ending(run, [fleet[host] for host in troubled]),
        troubled=[fleet[title].host for title in troubled],
        moved=[each.host for each in fleet.values() if each.outcome in MOVED],
        is_one_refusal=len(causes) == 1 and all(causes),  # which is then said once
        ansible_stats={"data": artifacts, "per_host": False, "aggregate": False},
    )
    if run.notify_url and not run.check_mode:
        message = webhook.message(own.command.value, rows, troubled, run.result["ending"])
        if why := webhook.post(run.notify_url, message):
            run.result["warnings"] = [f"The webhook in vllm_pivot_notify_url was not told: {why}."]
    if path := run.report_file:
        fs.write_json(Path(path).expanduser(), {"format": REPORT_FORMAT, "hosts": of_hosts})
    return hosts


def _foremost(attempt: Attempt) -> Attempt:
    """The service that speaks for its host: one in trouble, or else `default`."""
    return min(attempt.all, key=lambda each: (not each.outcome.is_trouble, each.title))


def _row(attempt: Attempt) -> dict[str, Any]:
    rows = {each.service: each.row for each in attempt.all}
    return {**attempt.row, **({} if list(rows) == [DEFAULT_SERVICE] else {"services": rows})}


def _with_drain(attempt: Attempt) -> Attempt:
    is_over = attempt.outcome in (Outcome.RESUMED, Outcome.WOULD_RESUME, Outcome.UNINSTALLED)
    since = attempt.found.drained
    return attempt.noting(f"drained {since}. The resume playbook ends that.") if since and not is_over else attempt


def _cause(attempt: Attempt) -> str:
    failed = ((gate, each) for gate, checks in attempt.gates.items() for each in checks if each["status"] == "fail")
    first = next((f"{gate}, {each['name']}: {each['detail']} {each['remedy']}".strip() for gate, each in failed), "")
    # A status begins with what is wrong. Any other run ends with it.
    return first or next(
        iter(attempt.notes[:: 1 if attempt.command == Command.STATUS else -1]), "It gave no sign of life."
    )


def _ending(run: Run, troubled: Sequence[Attempt]) -> str:
    """What a failed run says last: the cause, with its evidence, and what to do next."""
    if not troubled:
        return ""
    hosts_of: dict[str, list[str]] = {}
    for each in troubled:
        hosts_of.setdefault(f"{each.outcome.value}. {abridged(_cause(each), 600)}", []).append(each.title)
    lines = [f"{some(hosts)}: {cause}" for cause, hosts in list(hosts_of.items())[:CAUSES_SHOWN]]
    first = troubled[0]
    has_run = first.outcome in HAVE_A_LOG or first.command in (Command.VERIFY, Command.RESUME)
    if first.outcome == Outcome.REFUSED or (first.outcome == Outcome.FAILED and not has_run):
        return "\n".join([*lines, "Next: put that right, and run the same command again."])
    which = "" if first.service == DEFAULT_SERVICE else f" -e service={first.service}"
    return "\n".join(
        [*lines, f"Next: {run.command_for('logs' if has_run else 'status')} --limit {shlex.quote(first.host)}{which}"]
    )


def fail(run: Run, attempt: Attempt) -> Attempt:
    """For a host in trouble. Ansible and AWX count one that was lost as unreachable."""
    warning = ": THIS HOST MAY BE SERVING NOTHING" if attempt.outcome == Outcome.ROLLBACK_FAILED else ""
    message = f"{attempt.outcome.value}{warning}. The table above says why."
    run.result["msg"] = attempt.notes[-1] if attempt.outcome == Outcome.REFUSED else message
    run.result["unreachable" if attempt.outcome == Outcome.LOST else "failed"] = True
    return attempt
