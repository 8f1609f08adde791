"""Runs the probe in an engine, away from the GPUs and from root, and remembers its answers."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._base import bounded, bundle, fs
from ..._base.checks import Check, check, verdict
from ..._base.errors import Refusal
from ..._engine import runtimes
from ..._host.hardware import Hardware
from ..._spec import options, versions
from ..._spec.workload import Workload
from ..._weights import model_config
from ..._weights.adapter import Adapter
from ..._weights.hub import access
from ..fit import known_bad
from ..fit.geometry import Geometry, Unknown
from ..fit.settings import Settings
from . import adapters, cuda_check, media, probe, speculation
from .kernel_needs import Needs
from .prober import Prober
from .small_files import SmallFiles

# Models for speech add some 100,000 tokens, at seven values each.
TOKENIZER_LIMITS = bounded.Limits(mebibytes=64, values=3_000_000)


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
    adapters: Mapping[str, Adapter] = field(default_factory=dict)
    base: str = ""  # the model, as those would name it
    reads: Sequence[Path] = ()

    def ask(self) -> dict[str, Any]:
        """`checks`, `speculative`, the limits on `media`, and in `argv` the options as this engine takes them."""
        version = runtimes.describe(self.engine)["version"]
        program = bundle.pack(probe)
        subject = [self.model.identity(), self.draft and self.draft.identity(), self.serve, self.env]
        key = [subject, str(self.engine), _packages(self.engine), hashlib.sha256(program).hexdigest()]
        remembered = self.memory / f"{fs.fingerprint(key)}.json"
        answer: dict[str, Any] | None = None
        if self.remember:
            access.shut_memory(self.memory)
        with contextlib.suppress(ValueError, PermissionError):
            answer = fs.read_json(remembered)
        if not answer:
            answer = self._answer(program)
            if self.remember and verdict(answer["checks"]) != "fail":
                fs.write(remembered, json.dumps(answer), 0o600)
        found, limits = answer["found"], media.limits(self.serve, self.env, takes_media=answer["takes_media"])
        serve, env = {**self.serve, **limits["serve"]}, {**self.env, **limits["env"]}
        checks = [*answer["checks"], *media.judge(serve, env, has_option=found.get("limits_media"))]
        checks += adapters.judge(self.adapters, self.base, answer["config"])
        checks += self._on_the_hardware(answer, version)
        return {
            "checks": checks,
            "speculative": answer["speculative"],
            "argv": found.get("argv"),
            "media": limits,
            "workload": answer["workload"],
        }

    def _answer(self, program: bytes) -> dict[str, Any]:
        user = self.user or ("nobody" if options.trusts_code(self.serve) else None)  # such code never runs as root
        with self.model.folder(user if os.geteuid() == 0 else None) as folder:
            config = model_config.overridden(model_config.read(folder), self.serve)
            _require_bounded_tokenizer(folder)
            if user and not self.user and not _can_read(user, folder) and _can_read("vllm", folder):
                user = "vllm"  # hf_snapshot leaves what a token fetched to the service account
            answer = Prober(runtimes.of(self.engine), program, folder, self.serve, self.env, user, self.reads).ask()
            takes_media = bool(answer["found"].get("takes_media")) or media.shown_by(folder, self.serve)
            workload = answer["found"].get("workload") or _workload_in(folder, config, self.serve).value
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
        return {**answer, "speculative": found, "config": config, "takes_media": takes_media, "workload": workload}

    def _on_the_hardware(self, answer: Mapping[str, Any], version: str | None) -> list[Check]:
        """Never remembered, since a driver or a package can change under the same engine."""
        if not self.hardware or not self.hardware.gpus:
            return []
        generation = (self.hardware.capability or 0) // 10
        needs = Needs(answer["config"], self.serve, self.env, generation, answer["takes_media"])
        checks = list(cuda_check.run(self.hardware, answer["found"], needs, runtimes.of(self.engine), self.user))
        with contextlib.suppress(Unknown):
            settings = Settings(self.serve, self.env, versions.parse(version), self.hardware)
            checks += known_bad.run(Geometry.of(answer["config"]), settings)
        return checks


def _workload_in(folder: Path, config: Mapping[str, Any], serve: options.Options) -> Workload:
    """For an engine that could not be asked. A wrong guess fails the start, and is rolled back."""
    named = str(config.get("architectures"))
    if "ForSequenceClassification" in named or serve.get("convert") == "classify":
        return Workload.SCORE
    if (folder / "modules.json").exists() or serve.get("runner") == "pooling":
        return Workload.EMBED
    return Workload.TRANSCRIBE if "Whisper" in named else Workload.GENERATE


def _require_bounded_tokenizer(folder: Path) -> None:
    """The probe parses this file whole, and says itself if it is malformed."""
    try:
        bounded.read_json(folder / "tokenizer_config.json", TOKENIZER_LIMITS, model_config.REMEDY)
    except bounded.PastLimit:
        raise
    except (bounded.Unreadable, OSError):
        return


def _can_read(name: str, model: Path) -> bool:
    files = [model / file for file in model_config.FILES if (model / file).exists()]
    return any(access.can_read(files[0], account) for account in access.accounts([name]))


def _packages(engine: Path) -> list[Any]:
    return sorted((path.name, path.stat().st_mtime_ns) for path in runtimes.find(runtimes.of(engine), "*.dist-info"))
