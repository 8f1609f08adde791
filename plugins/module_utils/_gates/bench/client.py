"""Runs the engine's own load client."""

from __future__ import annotations

import contextlib
import os
import re
import secrets
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from ..._base import fs
from ..._base.errors import Refusal
from ..._engine import runtimes
from ..._engine.execution import Execution
from ..._spec.workload import Workload
from ..endpoint import Endpoint
from . import prompts, result
from .shapes import Shape

RUST_START_SECONDS, PYTHON_START_SECONDS = 5, 25
SHARED = re.compile(r"PATH|LANG|LD_LIBRARY_PATH|HF_ENDPOINT|SSL_CERT_(FILE|DIR)|(?i:\w+_proxy)")


@dataclass(frozen=True)
class Client:
    endpoint: Endpoint
    engine: Path
    tokenizer: str
    kind: str = "auto"
    range_ratio: float = 1
    chat_template: bool = False
    prompts: Sequence[str] = ()
    trust_remote_code: bool = False
    user: str | None = None
    workload: Workload = Workload.GENERATE

    def program(self) -> Path:
        """`vllm-rs` starts at once, where the Python client first spends seconds importing torch."""
        rust = None if self.kind == "python" else rust_client(self.engine)
        if self.kind == "rust" and not rust:
            raise Refusal(f"{self.engine} has no vllm-rs with a bench command.", "Set client to auto or python.")
        return Path(rust or runtimes.of(self.engine).vllm)

    def start_seconds(self) -> float:
        """What it may take before its first request, on a busy host."""
        return RUST_START_SECONDS if self.program().name == "vllm-rs" else PYTHON_START_SECONDS

    def run(self, shape: Shape, requests: int, timeout: float) -> dict[str, Any]:
        """The figures of the client's own result file."""
        with tempfile.TemporaryDirectory(prefix="vllm-bench-") as scratch:
            options = {
                "base-url": self.endpoint.url,
                "model": self.endpoint.model,
                "tokenizer": self.tokenizer,
                **self._load(shape, requests, Path(scratch)),
                "max-concurrency": shape.concurrency,
                "num-prompts": requests,
                # Prompts that the server has seen before would measure its prefix cache.
                "seed": secrets.randbelow(2**31),
                "percentile-metrics": "ttft,tpot,itl,e2el",
                "metric-percentiles": "90,99,99.9",
                "result-dir": scratch,
                "result-filename": "result.json",
            }
            argv = [str(self.program()), "bench", "serve", "--ignore-eos", "--save-result", "--disable-tqdm"]
            argv += [f"--{name}={value}" for name, value in options.items()]
            argv += ["--trust-remote-code"] if self.trust_remote_code else []
            argv += ["--skip-chat-template"] if self.prompts else []  # the server applies it
            remedy = "Check the tokenizer, the lengths and the server's journal."
            runtime = runtimes.of(self.engine)
            env = self._environment(scratch, is_confined=self.trust_remote_code or not runtime.root.is_host)
            execution = Execution(argv, Path(scratch), env, timeout, self.user, [Path(self.tokenizer)], remedy=remedy)
            runtime.run(replace(execution, network=True, confined=self.trust_remote_code))
            figures = result.read(Path(scratch, "result.json"), has_output=self.workload.generates)
        if not figures:
            raise Refusal("The load client wrote no result.", remedy)
        return figures

    def fitted(self, shape: Shape, context: int | None) -> Shape:
        return shape

    def _load(self, shape: Shape, requests: int, scratch: Path) -> dict[str, Any]:
        backend, path = ("openai-chat", "/v1/chat/completions") if self.chat_template else ("openai", "/v1/completions")
        return {"backend": backend, "endpoint": path, "temperature": 0, **self._dataset(shape, requests, scratch)}

    def _dataset(self, shape: Shape, requests: int, scratch: Path) -> dict[str, Any]:
        if self.prompts:
            fs.write(scratch / "prompts.jsonl", prompts.dataset(self.prompts, requests))
            return {
                "dataset-name": "custom",
                "dataset-path": scratch / "prompts.jsonl",
                "custom-output-len": shape.output_len,
            }
        # InferenceX draws lengths from ratio x length up to the length. vLLM draws them either side of a middle.
        middle = (1 + self.range_ratio) / 2
        return {
            "dataset-name": "random",
            "random-input-len": max(1, int(shape.input_len * middle)),
            "random-output-len": max(1, int(shape.output_len * middle)),
            "random-range-ratio": (1 - self.range_ratio) / (1 + self.range_ratio),
        }

    def _environment(self, home: str, *, is_confined: bool) -> dict[str, str]:
        inherited = dict(os.environ)
        if is_confined:
            # What finds a tokenizer on a Hub, less any address that holds a login.
            inherited = {
                name: value for name, value in inherited.items() if SHARED.fullmatch(name) and "@" not in value
            }
        env = {**inherited, "HOME": home, "CUDA_VISIBLE_DEVICES": "", "PYTHONDONTWRITEBYTECODE": "1", "NO_COLOR": "1"}
        env["OPENAI_API_KEY"] = self.endpoint.api_key or ""
        if self.endpoint.is_local:
            env = {name: value for name, value in env.items() if not name.lower().endswith("_proxy")}
        return env


@cache
def rust_client(engine: Path) -> str | None:
    """In some releases, such as 0.26, it is only a server. A switch asks before its outage, so the answer is kept."""
    runtime = runtimes.of(engine)
    for program in map(runtime.root.name_of, runtimes.find(runtime, "vllm/vllm-rs")):
        with contextlib.suppress(Refusal), tempfile.TemporaryDirectory() as scratch:
            runtime.run(Execution([program, "bench", "--help"], Path(scratch), {"PATH": os.defpath}, timeout=30))
            return program
    return None
