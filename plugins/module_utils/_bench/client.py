"""Measures one point with the engine's own load client."""

from __future__ import annotations

import os
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import _files
from .._commands import as_user, run
from .._endpoint import Endpoint
from .._errors import Refusal


@dataclass(frozen=True)
class Load:
    endpoint: Endpoint
    engine: Path
    tokenizer: str
    input_len: int
    output_len: int
    rounds: int
    timeout: float
    client: str = "auto"
    trust_remote_code: bool = False
    user: str | None = None

    def program(self) -> Path:
        """`vllm-rs` starts at once, where the Python client first spends seconds importing torch."""
        rust = next(self.engine.glob("lib/python*/site-packages/vllm/vllm-rs"), None)
        if self.client == "rust" and not rust:
            raise Refusal(f"{self.engine} has no vllm-rs.", "Set client to auto or python.")
        return rust if rust and self.client != "python" else self.engine / "bin/vllm"

    def measure(self, concurrency: int) -> dict[str, Any]:
        """The client's own result file."""
        with tempfile.TemporaryDirectory(prefix="vllm-bench-") as scratch:
            options = {
                "backend": "openai",
                "base-url": self.endpoint.url,
                "model": self.endpoint.model,
                "tokenizer": self.tokenizer,
                "dataset-name": "random",
                "random-input-len": self.input_len,
                "random-output-len": self.output_len,
                "max-concurrency": concurrency,
                "num-prompts": concurrency * self.rounds,
                "temperature": 0,
                # Prompts that the server has seen before would measure its prefix cache.
                "seed": secrets.randbelow(2**31),
                "percentile-metrics": "ttft,tpot,e2el",
                "metric-percentiles": "90,99",
                "result-dir": scratch,
                "result-filename": "result.json",
            }
            argv = [str(self.program()), "bench", "serve", "--ignore-eos", "--save-result", "--disable-tqdm"]
            argv += [f"--{name}={value}" for name, value in options.items()]
            argv += ["--trust-remote-code"] if self.trust_remote_code else []
            user = self.user or ("nobody" if self.trust_remote_code else None)
            remedy = "Check the tokenizer, the lengths and the server's journal."
            run(argv, env=self._environment(scratch), timeout=self.timeout, remedy=remedy, **as_user(user, scratch))
            result: dict[str, Any] | None = _files.read_json(Path(scratch, "result.json"))
        if not result:
            raise Refusal("The load client wrote no result.", remedy)
        return result

    def _environment(self, home: str) -> dict[str, str]:
        env = {**os.environ, "HOME": home, "CUDA_VISIBLE_DEVICES": "", "PYTHONDONTWRITEBYTECODE": "1"}
        env["OPENAI_API_KEY"] = self.endpoint.api_key or ""
        if self.endpoint.is_local:
            env = {name: value for name, value in env.items() if not name.lower().endswith("_proxy")}
        return env
