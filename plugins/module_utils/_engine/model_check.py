"""Runs the probe in an engine, away from the GPUs and from root, and remembers its answers."""

from __future__ import annotations

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import _bundle, _files
from .._checks import Check, check, verdict
from .._commands import as_user, run
from .._errors import Refusal
from .._fit import known_bad
from .._fit.geometry import Geometry, Unknown
from .._fit.settings import Settings
from .._host.hardware import Hardware
from . import cuda_check, environment, model_config, options, probe, speculation, versions
from .small_files import SmallFiles

TIMEOUT = 600


@dataclass(frozen=True)
class Inquiry:
    engine: Path
    model: SmallFiles
    draft: SmallFiles | None
    serve: options.Options
    env: Mapping[str, str]
    hardware: Hardware | None
    user: str | None
    memory: Path
    remember: bool

    def ask(self) -> dict[str, Any]:
        """`checks`, `speculative`, and in `argv` the options as this engine's command line takes them."""
        version = environment.describe(self.engine)["version"]
        program = _bundle.pack(probe)
        subject = [self.model.identity(), self.draft and self.draft.identity(), self.serve, self.env]
        key = [subject, str(self.engine), _packages(self.engine), hashlib.sha256(program).hexdigest()]
        remembered = self.memory / f"{_files.fingerprint(key)}.json"
        answer: dict[str, Any] | None = None
        with contextlib.suppress(ValueError):
            answer = _files.read_json(remembered)
        if not answer:
            answer = self._answer(program)
            if self.remember and verdict(answer["checks"]) != "fail":
                _files.write_json(remembered, answer)
        checks = answer["checks"] + self._on_the_hardware(answer, version)
        return {"checks": checks, "speculative": answer["speculative"], "argv": answer["found"].get("argv")}

    def _answer(self, program: bytes) -> dict[str, Any]:
        user = self.user
        if not user and options.is_on(self.serve.get("trust-remote-code")):
            user = "nobody"  # a repository's own code never runs as root
        with self.model.folder() as folder:
            config = model_config.overridden(model_config.read(folder), self.serve)
            try:
                answer = _run(self.engine, program, {"model": str(folder), "serve": self.serve, "env": self.env}, user)
            except Refusal as refusal:
                remedy = (
                    f"Check that {user or 'this account'} can read the engine and the model, or install another build."
                )
                answer = {"checks": [check("engine", "fail", refusal.cause, remedy)], "found": {}}
            found = speculation.answers(folder, config, answer["found"])
        draft = None
        try:
            if self.draft:
                with self.draft.folder() as folder:
                    draft = model_config.read(folder)
        except Refusal as refusal:
            answer["checks"].append(
                check("draft", "fail", f"The draft cannot be read. {refusal.cause}", refusal.remedy)
            )
        asked = options.as_mapping("speculative-config", self.serve.get("speculative-config"))
        answer["checks"] += speculation.judge(asked, found, config, draft)
        return {**answer, "speculative": found, "config": config}

    def _on_the_hardware(self, answer: Mapping[str, Any], version: str | None) -> list[Check]:
        """Never remembered, since a driver or a package can change under the same engine."""
        if not self.hardware or not self.hardware.gpus:
            return []
        found = answer["found"]
        has_headers = Path(found.get("python_include", ""), "Python.h").is_file()
        checks = list(cuda_check.run(self.hardware, {**found, "python_headers": has_headers}))
        with contextlib.suppress(Unknown):
            settings = Settings(self.serve, self.env, versions.parse(version), self.hardware)
            checks += known_bad.run(Geometry.of(answer["config"]), settings)
        return checks


def _packages(engine: Path) -> list[Any]:
    return sorted((path.name, path.stat().st_mtime_ns) for path in engine.glob("lib/python*/site-packages/*.dist-info"))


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
