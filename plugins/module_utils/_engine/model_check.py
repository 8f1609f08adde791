"""Runs the probe in an engine, away from the GPUs and from root, and remembers its answers."""

from __future__ import annotations

import hashlib
import os
import tempfile
from pathlib import Path
from typing import Any

from .. import _bundle, _files
from .._checks import check, verdict
from .._commands import as_user, run
from .._errors import Refusal
from . import environment, options, probe

TIMEOUT = 600


def ask(
    engine: Path, model: Path, serve: options.Options, *, user: str | None, memory: Path, remember: bool
) -> dict[str, Any]:
    """`checks`, and in `argv` the options as this engine's command line takes them."""
    environment.describe(engine)
    if not (model / "config.json").is_file():
        raise Refusal(f"{model} has no config.json.", "Name a model's folder or its Hub id.")
    question = {"model": str(model), "serve": serve}
    program = _bundle.pack(probe)
    key = [question, str(engine), _state(engine, model), hashlib.sha256(program).hexdigest()]
    remembered = memory / f"{_files.fingerprint(key)}.json"
    answer: dict[str, Any] | None = _files.read_json(remembered)
    if answer:
        return answer

    if not user and options.is_on(serve.get("trust-remote-code")):
        user = "nobody"  # a repository's own code never runs as root
    try:
        answer = _run(engine, program, question, user)
    except Refusal as refusal:
        remedy = f"Check that {user or 'this account'} can read the engine and the model, or install another build."
        return {"checks": [check("engine", "fail", refusal.cause, remedy)], "argv": None}
    if verdict(answer["checks"]) != "fail":
        answer["argv"] = answer["argv"] or options.to_argv(serve)
        if remember:
            _files.write_json(remembered, answer)
    return answer


def _state(engine: Path, model: Path) -> list[Any]:
    """Changes when a package of the engine or one of the model's small files does."""
    small = [path for path in model.iterdir() if path.suffix in (".json", ".py", ".jinja", ".txt", ".model")]
    watched = [*engine.glob("lib/python*/site-packages/*.dist-info"), *small]
    return sorted((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in watched if path.exists())


def _run(engine: Path, program: bytes, question: dict[str, Any], user: str | None) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="vllm-probe-") as scratch:
        program_file, question_file, answer_file = (Path(scratch, name) for name in ("probe.pyz", "in", "out"))
        _files.write(program_file, program)
        _files.write_json(question_file, question)
        # Built from nothing, so that no token of the caller's reaches a repository's code.
        env = {
            "PATH": f"{engine}/bin:{os.defpath}",
            "HOME": scratch,
            "LANG": "C.UTF-8",
            "CUDA_VISIBLE_DEVICES": "",
            "VLLM_TARGET_DEVICE": "cpu",
            "VLLM_NO_USAGE_STATS": "1",
            "HF_HUB_OFFLINE": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        argv = [engine / "bin/python", program_file, question_file, answer_file]
        run(argv, env=env, timeout=TIMEOUT, **as_user(user, scratch))
        answer: dict[str, Any] | None = _files.read_json(answer_file)
    if not answer:
        raise Refusal("The engine's Python ended without an answer.")
    return answer
