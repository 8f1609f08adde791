"""Starts the probe in an engine's Python, and keeps a repository's code from speaking for the engine."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..._base import fs
from ..._base.checks import Check, Status, check
from ..._base.errors import Refusal
from ..._engine.execution import Execution
from ..._engine.runtimes import Runtime
from ..._host import cell
from ..._spec import options
from ..._spec.workload import Workload

TIMEOUT = 600
# All that is taken from a process in which the repository's code ran. None of its text reaches a unit.
OWN_CHECKS = ("architecture", "config", "tokenizer", "workload", "chat_template", "speculation")
OWN_FINDINGS: dict[str, Callable[[Any], Any]] = {"mtp": bool, "eagle3": bool, "workload": lambda it: Workload(it).value}
LONGEST_TEXT = 1000


@dataclass(frozen=True)
class Prober:
    runtime: Runtime
    program: bytes
    folder: Path
    serve: options.Options
    env: Mapping[str, str]
    user: str | None
    reads: Sequence[Path] = ()

    def ask(self) -> dict[str, Any]:
        """`checks`, and what was `found` besides."""
        is_trusted, user = options.trusts_code(self.serve), self.user
        try:
            answer = self._run(user, runs_code=False)
        except Refusal as refusal:
            return {"checks": [_failure(refusal, user)], "found": {}}
        if not is_trusted or answer["checks"][0]["status"] == "fail":
            return answer
        found = {name: value for name, value in answer["found"].items() if name not in OWN_FINDINGS}
        try:
            checks, findings = _own_part(self._run(user, runs_code=True))
        except Refusal as refusal:
            others = [each for each in answer["checks"] if each["name"] not in OWN_CHECKS]
            return {"checks": [*others, _failure(refusal, user)], "found": found}
        return {"checks": [checks.get(each["name"], each) for each in answer["checks"]], "found": {**found, **findings}}

    def _run(self, user: str | None, *, runs_code: bool) -> dict[str, Any]:
        question = {"model": str(self.folder), "serve": self.serve, "env": self.env, "runs_code": runs_code}
        with tempfile.TemporaryDirectory(prefix="vllm-probe-") as scratch:
            program_file, question_file, answer_file = (Path(scratch, name) for name in ("probe.pyz", "in", "out"))
            fs.write(program_file, self.program)
            fs.write_json(question_file, question)
            argv = [Path(self.runtime.python), program_file, question_file, answer_file]
            self._start(argv, scratch, user, runs_code=runs_code)
            answer = cell.read_json(answer_file)
        if not answer or not isinstance(answer, dict):
            raise Refusal("The engine's Python ended without an answer.")
        return answer

    def _start(self, argv: list[Path], scratch: str, user: str | None, *, runs_code: bool) -> None:
        # Built from nothing, so that no token of the caller's reaches a repository's code.
        env = {
            **self.runtime.search_paths({"PATH": os.defpath}),
            "HOME": scratch,
            "LANG": "C.UTF-8",
            "CUDA_VISIBLE_DEVICES": "",
            "VLLM_TARGET_DEVICE": "cpu",
            "VLLM_NO_USAGE_STATS": "1",
            "HF_HUB_OFFLINE": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        reads = [self.folder, *self.reads, *options.folders_in(self.serve)]
        execution = Execution(argv, Path(scratch), env, TIMEOUT, user, reads)
        if user:
            # The engine's own code may run without a sandbox.
            with contextlib.suppress(*([] if runs_code else [cell.Unavailable])):
                self.runtime.run(replace(execution, confined=True))
                return
        self.runtime.run(execution)


def _failure(refusal: Refusal, user: str | None) -> Check:
    if isinstance(refusal, cell.Unavailable):
        return check("sandbox", "fail", refusal.cause, refusal.remedy)
    remedy = f"Check that {user or 'this account'} can read the engine and the model, or install another build."
    return check("engine", "fail", refusal.cause, remedy)


def _own_part(answer: Mapping[str, Any]) -> tuple[dict[str, Check], dict[str, Any]]:
    try:
        given, found = {each["name"]: each for each in answer["checks"]}, answer["found"]
        checks = {name: _plain(name, given[name]) for name in OWN_CHECKS}
        return checks, {name: plain(found[name]) for name, plain in OWN_FINDINGS.items() if name in found}
    except (LookupError, TypeError, ValueError) as error:
        raise Refusal("With the repository's code, the engine's Python gave no proper answer.") from error


def _plain(name: str, given: Mapping[str, Any]) -> Check:
    detail, remedy = (
        "".join(each if each.isprintable() else " " for each in str(given[key])[:LONGEST_TEXT])
        for key in ("detail", "remedy")
    )
    status: Status = given["status"] if given["status"] in ("pass", "warn", "skipped") else "fail"
    return check(name, status, detail, remedy)
