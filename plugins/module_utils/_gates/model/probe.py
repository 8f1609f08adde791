"""Asks an engine the questions that only it can answer. This runs in the engine's own Python, from a bundle.

vLLM's internals move between builds. A question that breaks on them gives `warn`, and only the engine's own
"no" gives `fail`.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import re
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from .probe_base import Question, reason, vllm
from .probe_model import ModelQuestions
from .probe_options import OptionQuestions


def run(question: Question) -> dict[str, Any]:
    try:
        version = importlib.import_module("vllm").__version__
    except Exception as error:
        failure = check("engine", "fail", f"vLLM cannot be imported. {reason(error)}", "Install another build.")
        return {"checks": [failure], "found": {}}
    with contextlib.suppress(Exception):
        _assume_cpu()
    model, serve = ModelQuestions(question), OptionQuestions(question)
    about_the_model = [model.architecture, model.config, model.tokenizer, model.workload, model.chat_template]
    if question.runs_code:
        return {"checks": list(map(_ask, [*about_the_model, model.speculation])), "found": question.found}
    asked = [*about_the_model, model.quantization, model.speculation, serve.parsers, serve.options, serve.environment]
    checks = [check("engine", "pass", f"vLLM {version}"), *map(_ask, asked)]
    with contextlib.suppress(Exception):
        question.found["takes_media"] = model.takes_media()
    with contextlib.suppress(Exception):
        question.found.update(_build(version))
    return {"checks": checks, "found": question.found}


def _assume_cpu() -> None:
    """With the GPUs hidden, a CUDA build may find no platform, and its parser needs one for its defaults."""
    platforms: Any = importlib.import_module("vllm.platforms")
    if platforms.current_platform.is_unspecified():
        platforms.current_platform = vllm("platforms.cpu", "CpuPlatform")()


def _ask(question: Callable[[], Check]) -> Check:
    try:
        return question()
    except Refusal as refusal:
        return check(question.__name__, "fail", refusal.cause, refusal.remedy)
    except (Exception, SystemExit) as error:
        remedy = "The start and the smoke gate will still judge it."
        return check(question.__name__, "warn", f"This engine could not be asked ({reason(error)}).", remedy)


def _build(version: str) -> dict[str, Any]:
    torch: Any = importlib.import_module("torch")
    if not torch.version.cuda or "cpu" in version:
        return {}
    # A variant is named in the version. Any other wheel is built for vLLM's main CUDA, which may be ahead of torch's.
    variant = re.search(r"[+.]cu(\d\d)(\d)$", version)
    own = (
        ".".join(variant.groups())
        if variant
        else getattr(importlib.import_module("vllm.envs"), "VLLM_MAIN_CUDA_VERSION", "0")
    )
    return {
        "cuda": max(own, torch.version.cuda, key=lambda text: [int(part) for part in text.split(".")]),
        "targets": torch._C._cuda_getArchFlags(),
        "python_include": sysconfig.get_paths()["include"],
    }


def main() -> None:
    """Reads the question from one file and writes the answer to another, since vLLM logs to the console."""
    question, answer = map(Path, sys.argv[1:3])
    answer.write_text(json.dumps(run(Question(**json.loads(question.read_bytes())))))
