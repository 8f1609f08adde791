"""The ways to ask a model to think. Each family takes its own, and some refuse a request that has another's."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..._base import bounded
from .plan import Plan

MAX_PROMPT_BYTES = 4096


@dataclass(frozen=True)
class Way:
    name: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    system: str = ""

    @property
    def prompt_room(self) -> int:
        return len(self.system) // 2

    def request(self, question: str) -> dict[str, Any]:
        system = [{"role": "system", "content": _in_parts(self.system)}] if self.system else []
        return {"messages": [*system, {"role": "user", "content": question}], **self.fields}


def _in_template(**switches: Any) -> Way:
    return Way(f"{' and '.join(switches)} in chat_template_kwargs", {"chat_template_kwargs": switches})


# DeepSeek, Kimi and Granite read the first, and Qwen, GLM, Gemma and Nemotron the second. A template ignores the other.
USUAL = _in_template(thinking=True, enable_thinking=True)
EFFORT = Way("reasoning_effort", {"reasoning_effort": "high"})
UNASKED = Way("no switch")
PROMPTED = Way(
    "a system prompt", system="Work the problem out first, in this form:[THINK]Your notes.[/THINK]Your answer."
)

# By reasoning parser, for the families that do not take the usual way.
FAMILIES = {
    "cohere_command3": _in_template(reasoning_type="enabled"),
    "cohere_command4": _in_template(reasoning_type="enabled"),
    "hy_v3": _in_template(reasoning_effort="high"),
    "hy_v4": _in_template(reasoning_effort="high"),
    "minimax_m3": _in_template(thinking_mode="enabled"),
    "mistral": EFFORT,
    # It always thinks, and a high effort would only lengthen the outage.
    "openai_gptoss": Way("reasoning_effort", {"reasoning_effort": "medium"}),
}
# Left to themselves, these may skip their thinking, and vLLM enforces a schema only once it has ended.
UNDECIDED = ("minimax_m3",)


def ways(plan: Plan) -> list[Way]:
    """The family's own comes first. The others are for a plugin's parser, or a template that is not the maker's."""
    if plan.reasoning_parser == "mistral" or plan.option("tokenizer-mode") == "mistral":
        # Mistral's tokenizer refuses any chat_template_kwargs, and its first reasoning models knew no effort.
        ordered = [EFFORT, replace(PROMPTED, system=_own_prompt(plan.weights) or PROMPTED.system), UNASKED]
    else:
        ordered = [FAMILIES.get(plan.reasoning_parser, USUAL), USUAL, EFFORT, UNASKED]
    return [way for at, way in enumerate(ordered) if way not in ordered[:at]]


def before_a_schema(plan: Plan) -> Way:
    return FAMILIES[plan.reasoning_parser] if plan.reasoning_parser in UNDECIDED else UNASKED


def _own_prompt(weights: str | None) -> str:
    """Mistral ships the prompt that a model was trained to think with."""
    with contextlib.suppress(OSError, ValueError):
        prompt = bounded.read_bytes(Path(weights, "SYSTEM_PROMPT.txt")) if weights else b""
        if len(prompt) <= MAX_PROMPT_BYTES and re.search(rb"\[THINK\]|<think>", prompt):
            return prompt.decode()
    return ""


def _in_parts(prompt: str) -> list[dict[str, Any]]:
    """Mistral's tokenizer writes its think tokens only for a part of that type, and never for their spelling."""
    parts = re.split(r"\[THINK\](.*?)\[/THINK\]", prompt, flags=re.DOTALL)
    return [
        {"type": "thinking", "thinking": part, "closed": True} if at % 2 else {"type": "text", "text": part}
        for at, part in enumerate(parts)
        if part
    ]
