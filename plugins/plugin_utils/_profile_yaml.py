"""Reads a profile's YAML without YAML 1.1's guesses: 0123456 is not octal, `off` is not false, 1.10 is not 1.1."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import yaml

from ..module_utils._errors import Refusal

MAX_BYTES = 1 << 20
MAX_VALUES = 20_000
MAX_DEPTH = 20


class Written(float):
    """A decimal number that remembers its spelling."""

    text: str


def as_written(value: Any) -> Any:
    return value.text if isinstance(value, Written) and value.text != repr(float(value)) else value


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def construct_written(self, node: yaml.ScalarNode) -> Written:
        number = Written(node.value)
        number.text = node.value
        return number


for tag, pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9]\d*)",
    "float": r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,2})?",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$"), None)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_written)
# An Ansible habit. Nothing in a profile is templated anyway.
_Loader.add_constructor("!unsafe", lambda _loader, node: node.value)


def load(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Refusal(f"It is larger than {MAX_BYTES >> 20} MiB.", "Check that it is a profile.")
        with path.open("rb") as file:
            loader = _Loader(file)
            node = loader.get_single_node()
        _inspect(node, [MAX_VALUES], MAX_DEPTH)
        return loader.construct_document(node) if node else None
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise Refusal(f"It is not valid YAML{line}: {error.problem}.", "Correct it.") from error
    except (yaml.YAMLError, OSError, RecursionError, ValueError) as error:
        raise Refusal(f"It cannot be read: {' '.join(str(error).split())}.", "Save it as UTF-8 YAML.") from error


def _inspect(node: yaml.Node | None, budget: list[int], depth: int) -> None:
    """Refuses a repeated key, of which YAML would keep the last, and aliases that stand for a billion values."""
    budget[0] -= 1
    if budget[0] < 0 or depth < 0:
        raise Refusal(f"It has more than {MAX_VALUES} values or {MAX_DEPTH} levels.", "Check its aliases.")
    if isinstance(node, yaml.MappingNode):
        keys = set()
        for key, child in node.value:
            if str(key.value) in keys:
                raise yaml.MarkedYAMLError(problem=f"the key '{key.value}' is there twice", problem_mark=key.start_mark)
            keys.add(str(key.value))
            _inspect(child, budget, depth - 1)
    elif isinstance(node, yaml.SequenceNode):
        for child in node.value:
            _inspect(child, budget, depth - 1)
