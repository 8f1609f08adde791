"""Reads a profile's YAML without YAML 1.1's guesses: 0123456 is not octal, `off` is not false, 1.10 is not 1.1."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import yaml

from ...module_utils._base import bounded
from ...module_utils._base.errors import Refusal

LIMITS = bounded.Limits(mebibytes=1, values=20_000, depth=20)
TAG = "tag:yaml.org,2002:"
# What comes along with text that is copied from a page or a chat.
PASTED = {
    "```": "Take out the lines of backticks.",
    "\xa0": "There is a no-break space there or on the line before. Type a plain one.",
    "\t": "Indent with spaces, and not with tabs.",
}


class Written(float):
    """A decimal number that remembers its spelling."""

    text: str


def as_written(value: Any) -> Any:
    return value.text if isinstance(value, Written) and value.text != repr(float(value)) else value


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def __init__(self, data: bytes, limits: bounded.Limits) -> None:
        super().__init__(data)
        self._limits, self._values, self._depth = limits, 0, 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        """Stops at a limit, since reading on to the end takes PyYAML many seconds."""
        self._values += index is not None  # a key has no index
        _require_within(self._limits, self._values, self._depth)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def construct_written(self, node: yaml.ScalarNode) -> Written:
        number = Written(node.value)
        number.text = node.value
        return number

    def construct_untagged(self, node: yaml.Node) -> Any:
        if isinstance(node, yaml.MappingNode):
            return self.construct_mapping(node, deep=True)
        return self.construct_sequence(node, deep=True) if isinstance(node, yaml.SequenceNode) else node.value


PLAIN_VALUES = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9]\d*)",
    "float": r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,2})?",
    "merge": r"<<",
}
for tag, pattern in PLAIN_VALUES.items():
    _Loader.add_implicit_resolver(TAG + tag, re.compile(f"(?:{pattern})$"), None)
_Loader.add_constructor(f"{TAG}float", _Loader.construct_written)
# An Ansible habit. Nothing in a profile is templated anyway.
_Loader.add_constructor("!unsafe", _Loader.construct_untagged)


def load(path: Path, limits: bounded.Limits = LIMITS) -> Any:
    try:
        with path.open("rb") as file:
            data = bounded.within_size("It", file.read(limits.size + 1), limits, "Check that it is the right file.")
        loader = _Loader(data, limits)
        if not (node := loader.get_single_node()):
            return None
        _inspect(node, limits)
        return loader.construct_document(node)
    except Refusal:
        raise
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise Refusal(f"It is not valid YAML{line}: {error.problem}.", _remedy(error)) from error
    except (yaml.YAMLError, OSError) as error:
        raise Refusal(f"It cannot be read: {' '.join(str(error).split())}.", "Save it as UTF-8 YAML.") from error
    except (ValueError, OverflowError, LookupError, TypeError, AttributeError) as error:
        # PyYAML lets these through, as for `!!bool maybe`.
        raise Refusal(f"A value does not fit its tag, or has a wrong escape: {error}.", "Correct it.") from error


def _remedy(error: yaml.MarkedYAMLError) -> str:
    """The fault can also lie on the line before, where PyYAML took it for text."""
    mark = error.problem_mark
    lines = (mark.buffer or "").split("\n")[max(0, mark.line - 1) : mark.line + 1] if mark else []
    return next((remedy for sign, remedy in PASTED.items() if any(sign in line for line in lines)), "Correct it.")


def _inspect(root: yaml.Node, limits: bounded.Limits) -> None:
    """Counts a value each time that an alias names it, since a few lines of aliases can stand for a billion."""
    values, characters, waiting = 0, 0, [(root, 0)]
    while waiting:
        node, depth = waiting.pop()
        if isinstance(node, yaml.ScalarNode):
            characters += len(node.value)
            if len(node.value) > bounded.MAX_DIGITS and node.tag in (f"{TAG}int", f"{TAG}float"):
                cause = f"Line {node.start_mark.line + 1} has a number of more than {bounded.MAX_DIGITS} digits."
                raise Refusal(cause, "Correct it, or put it in quotes if it is text.")
        else:
            values += len(node.value)
            inside = _keys_and_values(node) if isinstance(node, yaml.MappingNode) else node.value
            waiting += [(each, depth + 1) for each in inside]
        _require_within(limits, values, depth)
        if characters > limits.size:
            raise Refusal(f"With its aliases, it has more than {limits.mebibytes} MiB of text.", "Check its aliases.")


def _keys_and_values(node: yaml.MappingNode) -> list[yaml.Node]:
    """Refuses a repeated key, of which YAML would keep the last."""
    seen = set()
    for key, _value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise yaml.MarkedYAMLError(problem="a key is a list or a mapping", problem_mark=key.start_mark)
        if key.value in seen:
            raise yaml.MarkedYAMLError(problem=f"the key '{key.value}' is there twice", problem_mark=key.start_mark)
        seen.add(key.value)
    return [each for pair in node.value for each in pair]


def _require_within(limits: bounded.Limits, values: int, depth: int) -> None:
    if values > limits.values or depth > limits.depth:
        cause = f"It has more than {limits.values} values or {limits.depth} levels."
        raise Refusal(cause, "Shorten it, and check its aliases.")


class Dumper(yaml.SafeDumper):
    """Quotes any text that this reader or another would take for something else, and writes no aliases."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


for tag, pattern in PLAIN_VALUES.items():
    Dumper.add_implicit_resolver(TAG + tag, re.compile(f"(?:{pattern})$"), None)
