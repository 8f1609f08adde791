"""The smoke gate: chooses the checks and runs them together, within one deadline."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from concurrent import futures
from functools import partial
from typing import Any, TypedDict

from ..._base.checks import Check, check, failure_message
from ..._base.errors import Refusal, suggestion
from ..._spec import options
from ..._spec.release import adapter_names
from ..endpoint import TOO_SLOW, Endpoint
from . import (
    acceptance,
    adapter,
    agreement,
    code,
    continuation,
    custom,
    decode,
    drift,
    embedding,
    fact,
    load,
    long_context,
    ranking,
    reasoning,
    sandbox,
    special_tokens,
    speech,
    stream,
    structured,
    threads,
    tools,
    vision,
)
from .chat import Chat, Unfinished
from .plan import Plan
from .reference import Reference
from .reply import extract

Runner = Callable[[Chat], Check]

CHECKS: dict[str, Runner] = {
    "fact": fact.run,
    "code": code.run,
    "stream": stream.run,
    "reasoning": reasoning.run,
    "tools": tools.run,
    "json": structured.run,
    "long_context": long_context.run,
    "load": load.run,
    "acceptance": acceptance.run,
    "decode": decode.run,
    "vision": vision.run,
    "continuation": continuation.run,
    "vectors": embedding.vectors,
    "related": embedding.related,
    "order": ranking.order,
    "words": speech.words,
}
NAMES = (*CHECKS, "drift")
BRIEF = {"fact", "load", "continuation", "related", "order", "words", "drift"}
MOST_AT_ONCE = 256
# For a request that ran out of time to say so itself.
GRACE = 0.5
ONLY_SHAPES = "The tokens in it were looked for only by their shape. Check the model's tokenizer files."


class Outcome(TypedDict):
    checks: list[Check]
    reference: dict[str, Any] | None


def require_valid(plan: Plan) -> None:
    for name in plan.checks:
        if name not in NAMES:
            raise Refusal(f"There is no smoke check '{name}'.{suggestion(name, NAMES)}", f"Use {', '.join(NAMES)}.")
    names = [*NAMES, *(entry["name"] for entry in plan.custom)]
    for entry in plan.custom:
        if names.count(entry["name"]) > 1 or not entry["name"]:
            raise Refusal(f"A custom check cannot be called '{entry['name']}'.", "Give each a name of its own.")
        custom.require_valid(entry)
    if (plan.long_context_share or 0) > 1:
        raise Refusal(f"long_context_share is {plan.long_context_share:g}.", "Write a share of at most 1, like 0.5.")
    if plan.load_concurrency > MOST_AT_ONCE:
        raise Refusal(f"load_concurrency is above {MOST_AT_ONCE}.", "Leave heavier load to the bench gate.")
    Reference.read(plan.reference)


def require_sandbox(plan: Plan) -> None:
    """For use before a release is started, so that no host leaves service for a gate that cannot run."""
    if plan.includes("code") or plan.includes("stream"):
        sandbox.run("")


def run_on_each(replicas: Sequence[Endpoint], plan: Plan) -> Outcome:
    """All at once, since each has cards of its own. The reference is the first one's."""
    outcomes = threads.together(lambda endpoint: run(endpoint, plan), replicas)
    return {**outcomes[0], "checks": [each for outcome in outcomes for each in outcome["checks"]]}


def run(endpoint: Endpoint, plan: Plan) -> Outcome:
    require_valid(plan)
    deadline, scorer = (
        time.monotonic() + plan.timeout,
        drift.Drift() if plan.workload.generates else agreement.Agreement(),
    )
    try:
        context = _in_time(threads.begin(lambda: endpoint.context_length(deadline)), deadline)
    except Refusal as refusal:
        failed = [check(name, "fail", refusal.cause, refusal.remedy) for name in _chosen(plan, None, scorer)]
        return {"checks": failed, "reference": None}

    chosen = _chosen(plan, context, scorer)
    own = special_tokens.read(plan.weights, plan.option("tokenizer"))
    chat = partial(Chat, endpoint, deadline, context, plan, own)
    # Drift goes first and alone, because what else is in a batch changes the rounding.
    alone = [_run("drift", chosen.pop("drift"), chat())] if "drift" in chosen else []
    for name in [] if plan.brief else adapter_names(options.merge(plan.serve or {})):
        alone.append(_run(f"adapter {name}", partial(adapter.run, name), chat()))
    # A broken model may babble to the end of any budget, and that is outage for a verdict already known.
    may_retry = not failure_message(alone)
    others = threads.together(lambda name: _run(name, chosen[name], chat(may_retry)), chosen)
    unread = [check("special_tokens", "warn", " ".join(own.unread), ONLY_SHAPES)] if own.unread else []
    return {"checks": others + alone + unread, "reference": scorer.reference}


def _chosen(plan: Plan, context_length: int | None, scorer: Runner) -> dict[str, Runner]:
    runners = {**CHECKS, "drift": scorer}
    chosen = {name: runners[name] for name in plan.chosen(context_length)}
    # Drift alone will not do, since it may have nothing to compare with.
    if plan.brief and chosen.keys() & BRIEF - {"drift"}:
        return {name: runner for name, runner in chosen.items() if name in BRIEF}
    return {**chosen, **{entry["name"]: partial(custom.run, entry) for entry in plan.custom}}


def _run(name: str, runner: Runner, chat: Chat) -> Check:
    began = time.monotonic()
    try:
        result: Check = _in_time(threads.begin(lambda: runner(chat)), chat.deadline)
    except Refusal as refusal:
        result = check(name, "fail", refusal.cause, refusal.remedy)
    except Unfinished as unfinished:
        result = check(name, "skipped", f"{unfinished} It was not asked for again, since an earlier check had failed.")
    if result["status"] == "pass" and chat.has_unparsed_thinking:
        detail = f"{result['detail']} Its thinking came in the content."
        result = {**result, **check(name, "warn", detail, "Set reasoning-parser under serve.")}
    with chat.lock:
        usage = dict(chat.usage)
    seen = extract(chat.last_seen)[1:-1]
    return {**result, "extract": seen, "usage": usage, "latency_s": round(time.monotonic() - began, 3)}


def _in_time(future: futures.Future[Any], deadline: float) -> Any:
    """A socket's timeout bounds each read and not their sum."""
    try:
        return future.result(max(deadline - time.monotonic(), 0) + GRACE)
    except futures.TimeoutError as error:
        raise Refusal("The check did not finish in time.", TOO_SLOW) from error
