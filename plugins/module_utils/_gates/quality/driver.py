"""Runs in lm-eval's own environment, from its source alone. It reads a job, and prints each event as JSON."""

from __future__ import annotations

import json
import re
import sys
import unicodedata
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import Any, TextIO

OWN = "dataset"
NUMBER = r"(?<![\w.])-?\d+(?:,\d{3}(?!\d))*(?:\.\d+)?"
LETTER = r"\b[A-H]\b"
KEPT_OF_A_TEXT = 300


def is_right(reply: str, expected: str) -> bool:
    reply, expected = (" ".join(unicodedata.normalize("NFKC", each).split()) for each in (reply, expected))
    reply = reply.rpartition("</think>")[2]
    # A reply that shows its work names other numbers or choices on its way.
    if re.fullmatch(NUMBER, expected):
        found = [Decimal(each.replace(",", "")) for each in (expected, *re.findall(NUMBER, reply))]
        return len(found) > 1 and found[0] == found[-1]
    if re.fullmatch(LETTER, expected):
        return re.findall(LETTER, reply)[-1:] == [expected]
    # Only ASCII counts as part of a word here, since some scripts put no space between words.
    words = re.escape(expected.casefold().rstrip(".") or expected)
    return bool(re.search(rf"(?<![a-z0-9]){words}(?![a-z0-9])", reply.casefold()))


def _own_task(questions: list[list[str]]) -> dict[str, Any]:
    rows = [{"number": n, "prompt": prompt, "answer": answer} for n, (prompt, answer) in enumerate(questions)]
    return {
        "task": OWN,
        "custom_dataset": lambda **_unused: {"test": import_module("datasets").Dataset.from_list(rows)},
        "test_split": "test",
        "output_type": "generate_until",
        # Functions, since lm-eval would take text for a template.
        "doc_to_text": lambda doc: doc["prompt"],
        "doc_to_target": lambda doc: doc["answer"],
        "process_results": lambda doc, replies: {"right": int(is_right(replies[0], doc["answer"]))},
        "metric_list": [{"metric": "right", "aggregation": "mean", "higher_is_better": True}],
        "generation_kwargs": {"until": []},
    }


def _load(job: dict[str, Any], manager: Any) -> dict[str, list[Any]]:
    """By the name that was asked for, which may be that of a group."""
    found = {}
    for name in job["tasks"]:
        if name not in manager.all_tasks:
            raise SystemExit(f"lm-eval has no task '{name}'.")
        found[name] = list(manager.load([name])["tasks"].values())
        if any(task.OUTPUT_TYPE != "generate_until" for task in found[name]):
            raise SystemExit(
                f"The task {name} compares likelihoods, which a chat does not give. Choose one that generates."
            )
    if job["questions"]:
        found[OWN] = list(manager.load([_own_task(job["questions"])])["tasks"].values())
    return found


def _tell(events: TextIO, event: dict[str, Any]) -> None:
    events.write(f"{json.dumps(event)}\n")
    events.flush()


def _model(job: dict[str, Any], events: TextIO) -> Any:
    model = import_module("lm_eval.models.openai_completions").LocalChatCompletion(
        base_url=f"{job['url']}/v1/chat/completions",
        model=job["model"],
        num_concurrent=job["concurrency"],
        max_length=job["context"],
        timeout=3600,
    )
    parse = model.parse_generations

    def counting(outputs: Any, **more: Any) -> Any:
        _tell(events, {"answered": 1})
        return [each or "" for each in parse(outputs, **more)]  # a model may spend its whole budget on thinking

    model.parse_generations = counting
    return model


def _answers(samples: list[dict[str, Any]], name: str) -> dict[str, dict[str, Any]]:
    """lm-eval gives a sample for each way of extracting an answer. One that is right is enough."""
    found: dict[str, dict[str, Any]] = {}
    for sample in samples:
        if (score := sample[sample["metrics"][0]]) not in (0, 1):
            raise SystemExit(f"The task {name} does not mark its answers right or wrong. Choose one that does.")
        question = json.loads(sample["arguments"][0][0].prompt)[-1]["content"]
        texts = {"question": question[:KEPT_OF_A_TEXT], "expected": str(sample["target"])[-KEPT_OF_A_TEXT:]}
        answer = {**texts, "reply": sample["resps"][0][0][-KEPT_OF_A_TEXT:], "is_right": False}
        found.setdefault(sample["doc_hash"][:16], answer)["is_right"] |= bool(score)
    return found


def main() -> None:
    job, events, sys.stdout = json.load(sys.stdin), sys.stdout, sys.stderr
    manager = import_module("lm_eval.tasks").TaskManager(include_defaults=bool(job["tasks"]))
    tasks = _load(job, manager)
    each_task = [task for group in tasks.values() for task in group]
    count = sum(min(len(task.eval_docs), job["limit"] or sys.maxsize) for task in each_task)
    _tell(events, {"count": count})
    if not job["url"]:
        return
    samples = import_module("lm_eval").simple_evaluate(
        _model(job, events),
        tasks=each_task,
        task_manager=manager,
        use_cache=f"answers/{job['run']}",
        limit=job["limit"],
        apply_chat_template=True,
        gen_kwargs={"max_gen_toks": job["max_tokens"], "temperature": 0, "do_sample": False},
        bootstrap_iters=0,
    )["samples"]
    found = {
        name: _answers([it for task in own for it in samples[task.task_name]], name) for name, own in tasks.items()
    }
    _tell(events, {"tasks": found})
    # They are kept only for a run that is cut off. The next one must ask the server again.
    for path in Path("answers").glob(f"{job['run']}*"):
        path.unlink()


if __name__ == "__main__":
    main()
