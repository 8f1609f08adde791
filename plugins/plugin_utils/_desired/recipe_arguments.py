"""Reads the words of a recipe's command line as options."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ...module_utils._base.errors import Refusal
from ...module_utils._spec import options


def options_of(step: Mapping[str, Any]) -> dict[str, Any]:
    """In any of vLLM's spellings."""
    values: dict[str, list[Any]] = {}
    short = {"-tp": "--tensor-parallel-size", "-dp": "--data-parallel-size", "-pp": "--pipeline-parallel-size"}
    current: list[Any] | None = None
    for word in (each for key in ("extra_args", "vllm_args", "args") for each in step.get(key) or []):
        text = short.get(str(word), str(word))
        if text.startswith(("-cc.", "-cc=")) or text == "-cc":
            text = f"--compilation-config{text[3:]}"
        if text.startswith("--"):
            name, *given = (
                text.replace(" ", "=", 1).split("=", 1) if " " in text.partition("=")[0] else text.split("=", 1)
            )
            current = values[name] = [*given]
        elif current is None:
            raise Refusal(f"The recipe's argument {word!r} follows no option.", "Write a profile by hand.")
        else:
            current.append(word)
    typed = {name: [_typed(each) for each in given] or [True] for name, given in values.items()}
    return options.merge({name: given[0] if len(given) == 1 else given for name, given in typed.items()})


def _typed(word: Any) -> Any:
    """Numbers, booleans and JSON, as long as nothing of the spelling is lost."""
    try:
        value = json.loads(word.lower() if word in ("True", "False") else word)
    except (TypeError, ValueError, RecursionError):  # `merge` refuses what is too deep
        return word
    return value if isinstance(value, (dict, list, bool)) or (value is not None and json.dumps(value) == word) else word
