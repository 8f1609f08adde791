"""What a smoke test is asked to do, and what the server's options let it expect."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from ..._base import bounded
from ..._spec import options
from ..._spec.workload import Workload

# These parsers put no reasoning in a field of its own.
KEEP_THINKING = ("minimax_m2_append_think",)
# vLLM chooses these by the model's type, with no option.
IMPLIED_PARSERS = {"gpt_oss": "openai_gptoss"}
SWITCHES = ("thinking", "enable_thinking", "thinking_mode", "reasoning_effort", "reasoning_type")
OFF = ("false", "0", "disabled", "none", "off", "no_think")
LONG_CONTEXT = 32768
OWN_CHECKS = {
    Workload.COMPLETE: ("continuation", "decode"),
    Workload.EMBED: ("vectors", "related"),
    Workload.SCORE: ("order",),
    Workload.TRANSCRIBE: ("words",),
}
# docs/smoke.md has the evidence.
DRIFT_LIMIT = 0.5
MAX_LOSS = 0.01


@dataclass(frozen=True)
class Plan:
    """The options of vllm_smoke. `serve` is None when nothing is known of the server."""

    checks: Sequence[str] = ()
    custom: Sequence[Mapping[str, Any]] = ()
    brief: bool = False
    workload: Workload = Workload.GENERATE
    serve: Mapping[str, Any] | None = None
    weights: str | None = None
    reference: Mapping[str, Any] | None = None
    drift_limit: float = DRIFT_LIMIT
    max_loss: float = MAX_LOSS
    load_concurrency: int = 16
    long_context_share: float | None = None
    timeout: float = 300

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Plan:
        found = {each.name: given[each.name] for each in fields(cls) if given.get(each.name) is not None}
        return cls(**{**found, "workload": Workload(found.get("workload", Workload.GENERATE))})

    def option(self, name: str) -> Any:
        return options.merge(self.serve or {}).get(name)

    def json_option(self, name: str) -> dict[str, Any]:
        return options.as_mapping(name, self.option(name))

    @cached_property
    def reasoning_parser(self) -> str:
        inner = self.json_option("structured-outputs-config").get("reasoning_parser")
        return str(
            self.option("reasoning-parser") or inner or IMPLIED_PARSERS.get(str(self._config.get("model_type")), "")
        )

    @cached_property
    def _config(self) -> dict[str, Any]:
        with contextlib.suppress(OSError, ValueError, TypeError):
            return dict(bounded.read_json(Path(self.weights, "config.json"))) if self.weights else {}
        return {}

    @property
    def takes_pictures(self) -> bool:
        is_off = options.is_on(self.option("language-model-only")) or self.json_option("limit-mm-per-prompt").get(
            "image"
        ) in (0, "0")
        return bool(self._config.get("vision_config")) and not is_off

    @property
    def leaves_thinking(self) -> bool:
        """Whether thinking in the content is what these options ask for."""
        return self.serve is not None and self.reasoning_parser in ("", *KEEP_THINKING)

    @property
    def is_thinking_off(self) -> bool:
        defaults = self.json_option("default-chat-template-kwargs")
        return any(str(defaults[name]).lower() in OFF for name in SWITCHES if defaults.get(name) is not None)

    @property
    def speculation(self) -> dict[str, Any]:
        return self.json_option("speculative-config")

    def includes(self, name: str) -> bool:
        """For a check that does not depend on the server's context."""
        return name in self.chosen(None)

    def chosen(self, context_length: int | None) -> list[str]:
        """One list of checks may be given for a whole host, so those of other workloads are passed over."""
        others = {name for workload, names in OWN_CHECKS.items() if workload != self.workload for name in names}
        own = OWN_CHECKS.get(self.workload)
        listed = [name for name in self.checks if (name in (*own, "drift") if own else name not in others - {"decode"})]
        is_for_others = len(listed) < len(self.checks) and set(listed) <= {"drift"}
        return listed if listed and not is_for_others else self.suited(context_length)

    def suited(self, context_length: int | None) -> list[str]:
        """The checks that a healthy model served this way is sure to pass."""
        if self.workload in OWN_CHECKS:
            return [*OWN_CHECKS[self.workload], "drift"]
        calls_tools = self.option("tool-call-parser") and options.is_on(self.option("enable-auto-tool-choice"))
        wanted = {
            "fact": True,
            "code": True,
            "stream": True,
            "reasoning": self.reasoning_parser and not self.is_thinking_off,
            "tools": calls_tools,
            "json": self.reasoning_parser or calls_tools or self.option("structured-outputs-config"),
            "long_context": (context_length or 0) >= LONG_CONTEXT or self.long_context_share,
            "vision": self.takes_pictures,
            "load": True,
            "acceptance": self.speculation and self.speculation.get("method") not in options.LOOKUP_METHODS,
            "decode": self.serve is not None,
            "drift": self.serve is not None or self.reference,
        }
        return [name for name, is_wanted in wanted.items() if is_wanted]
