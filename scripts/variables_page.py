"""Prints docs/variables.md from the roles' argument specs."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

ROLES = Path(__file__).resolve().parents[1] / "roles"
INTRODUCTION = """# Variables

These are the variables of each role. `make generated` writes this page from the roles' `meta/argument_specs.yml`.
[Operating a fleet](operating.md#playbooks) explains the short ones, such as `model`, and what an empty value means."""


def markdown(description: str | list[str]) -> str:
    text = description if isinstance(description, str) else " ".join(description)
    return re.sub(r"\b(?:[CEMOUV]|RV)\(([^)]*)\)", r"`\1`", " ".join(text.split()))


def entry(name: str, option: dict[str, Any]) -> str:
    default = option.get("default")
    suffix = "" if default in (None, "", [], {}) else f" The default is `{json.dumps(default)}`."
    return f"- `{name}`: {markdown(option['description'])}{suffix}"


def sections() -> Iterator[str]:
    yield INTRODUCTION
    for path in sorted(ROLES.glob("*/meta/argument_specs.yml")):
        specs = yaml.safe_load(path.read_text())["argument_specs"]
        options = {name: option for spec in specs.values() for name, option in spec.get("options", {}).items()}
        yield f"## {path.parents[1].name}"
        yield "\n".join(entry(name, option) for name, option in options.items())


if __name__ == "__main__":
    print("\n\n".join(sections()))
