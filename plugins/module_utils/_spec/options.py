"""`vllm serve` options: from a profile's mapping to the command line.

They go on the command line and not into a --config file, whose reader drops false values, turns null into
"None" and writes lists of mappings as Python.
"""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from .._base import bounded
from .._base.errors import Refusal

Options = dict[str, Any]

# How the engine's parser takes an option: present or absent, with a --no- twin, one value, several values
# after one flag, or the flag repeated.
Shape = Literal["switch", "toggle", "one", "many", "repeated"]

WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

# vLLM has a few hundred options, and all go on one command line.
LIMITS = bounded.Limits(mebibytes=1, values=20_000)
MAX_OPTIONS = 1000
MAX_NAME_PARTS = 20
SHORTEN = "Shorten it."

# These draft from the text so far, so where that does not repeat itself they rightly have nothing accepted.
LOOKUP_METHODS = ("ngram", "ngram_gpu", "suffix")


def merge(*layers: Mapping[str, Any]) -> Options:
    """Later layers win, and null unsets. A dotted name sets one key of a JSON option and keeps the others."""
    merged: Options = {}
    for layer in layers:
        _require_within_limits(layer)
        for written, value in sorted(layer.items(), key=lambda item: "." in str(item[0])):
            name, *keys = str(written).lstrip("-").split(".")
            name = name.replace("_", "-")
            if len(keys) >= MAX_NAME_PARTS:
                cause = f"A dotted name under the option {bounded.abridged(name)} has more than {MAX_NAME_PARTS} parts."
                raise Refusal(cause, SHORTEN)
            if keys:
                merged[name] = _with_key(as_mapping(name, merged.get(name)), keys, value)
                continue
            merged.pop(name[3:] if name.startswith("no-") else f"no-{name}", None)
            merged[name] = copy.deepcopy(value)
    _require_within_limits(merged)
    return {name: value for name, value in sorted(merged.items()) if value is not None}


def as_mapping(name: str, value: Any) -> dict[str, Any]:
    """A JSON option, whether it was written as a mapping or as text."""
    subject, remedy = f"The option {bounded.abridged(name)}", "Write it as a YAML mapping."
    mapping = bounded.parse_json(subject, value, LIMITS, remedy) if isinstance(value, str) else value or {}
    if not isinstance(mapping, Mapping):
        raise Refusal(f"{subject} is {bounded.abridged(repr(value))}, which has no keys.", remedy)
    return dict(mapping)


def draft_of(serve: Mapping[str, Any]) -> tuple[str, str]:
    """The draft model's folder or Hub id, or nothing, and its revision. `model` can also name a method, as ngram."""
    speculation = as_mapping("speculative-config", serve.get("speculative-config"))
    model = str(speculation.get("model") or "")
    return model if "/" in model else "", str(speculation.get("revision") or "main")


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, Mapping)):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(inner)


def folders_in(serve: Mapping[str, Any]) -> list[Path]:
    """Those of this host that the options name."""
    return [Path(text) for text in texts_in(serve) if text.startswith("/") and text != "/" and os.path.isdir(text)]


def is_on(value: Any) -> bool:
    return WORDS.get(str(value).lower(), False)


def trusts_code(serve: Mapping[str, Any]) -> bool:
    return is_on(serve.get("trust-remote-code")) or not is_on(serve.get("no-trust-remote-code", True))


def to_argv(options: Mapping[str, Any], shapes: Mapping[str, Shape] | None = None) -> list[str]:
    """Without the engine's `shapes`, each option's shape is inferred from its value."""
    argv: list[str] = []
    for name, value in options.items():
        argv += _arguments(name, value, (shapes or {}).get(name) or _inferred(value))
    return argv


def _require_within_limits(serve: Mapping[str, Any]) -> None:
    if len(serve) > MAX_OPTIONS:
        raise Refusal(f"serve has more than {MAX_OPTIONS:,} options.", SHORTEN)
    bounded.check_value("serve", serve, LIMITS, SHORTEN)
    for name, value in serve.items():
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and _is_json(text):
                bounded.parse_json(f"The option {bounded.abridged(str(name))}", text, LIMITS, SHORTEN)


def _is_json(text: str) -> bool:
    """A chat template also begins with a bracket, and its own need not be balanced."""
    try:
        json.loads(text, parse_int=str)
    except RecursionError:
        return True
    except ValueError:
        return False
    return text.lstrip().startswith(("{", "["))


def _with_key(mapping: dict[str, Any], keys: list[str], value: Any) -> dict[str, Any]:
    first, *rest = keys
    return {**mapping, first: _with_key(as_mapping(first, mapping.get(first)), rest, value) if rest else value}


def _inferred(value: Any) -> Shape:
    if isinstance(value, bool) or value in ("true", "false"):
        return "toggle"
    return "many" if isinstance(value, list) else "one"


def _arguments(name: str, value: Any, shape: Shape) -> list[str]:
    if shape in ("switch", "toggle"):
        if str(value).lower() not in WORDS:
            raise Refusal(f"The option {name} is {value!r}.", "Write true or false.")
        if is_on(value):
            return [f"--{name}"]
        opposite = name[3:] if name.startswith("no-") else f"no-{name}"
        return [f"--{opposite}"] if shape == "toggle" else []
    if "--" in (value if isinstance(value, list) and shape != "one" else [value]):
        raise Refusal(f"The option {name} cannot be '--', which the parser drops.", "Choose another value.")
    # The equals sign keeps a value that begins with a dash from being read as an option.
    if shape == "one":
        return [f"--{name}={_text(value)}"]
    items = [_text(item) for item in (value if isinstance(value, list) else [value])]
    if shape == "repeated" or len(items) == 1:
        return [f"--{name}={item}" for item in items]
    if dashed := [item for item in items if item.startswith("-") and not item[1:].isdigit()]:
        raise Refusal(f"vLLM would read {dashed[0]!r}, in the list {name}, as an option.", "Drop the leading dash.")
    return [f"--{name}", *items] if items else []


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
