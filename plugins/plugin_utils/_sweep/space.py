"""A sweep's search space: which layouts to start, and what to measure on each."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...module_utils._base import bounded
from ...module_utils._base.errors import Refusal, suggestion
from ...module_utils._gates.bench import prompts, shapes
from ...module_utils._gates.bench.shapes import MAX_POINTS, Shape
from ...module_utils._spec import options
from ...module_utils._spec.layout import Layout
from .._desired import profile_yaml
from .._desired.profile import local_path, located, require_known
from .._desired.settings import Settings, mapping
from . import inferencex

SHIPPED = Path(__file__).resolve().parents[3] / "sweeps"
ROW_KEYS = ("lengths", "layouts", "tp", "ep", "dp_attention", "pp", "speculative", "concurrency")
KEYS = ("description", "model", "rows", "serve", "prompts", "rounds", "range_ratio", *ROW_KEYS)
# InferenceX's whole config for NVIDIA had 324 kB in August 2026.
LIMITS = bounded.Limits(mebibytes=2, values=50_000, depth=20)


class Arm(NamedTuple):
    """One start of a server."""

    layout: Layout
    speculative: bool


@dataclass(frozen=True)
class Space:
    name: str
    model: str
    arms: dict[Arm, list[Shape]]
    serve: dict[str, Any]
    prompts: Path | None
    # InferenceX's method.
    rounds: int = 10
    range_ratio: float = 0.8

    @property
    def speculates(self) -> bool:
        return any(arm.speculative for arm in self.arms)

    @property
    def longest(self) -> int:
        return max(shape.input_len + shape.output_len for each in self.arms.values() for shape in each)


def find(given: Any) -> Space:
    """From a mapping, the name of an example, or a path. `#name` picks one entry of an InferenceX file."""
    if isinstance(given, Mapping):
        with located("The search space cannot be used."):
            bounded.check_value("It", given, LIMITS, "Shorten it.")
            return _parse("sweep", given, "", Path.cwd())
    examples = {path.stem: path for path in sorted(SHIPPED.glob("*.yml"))}
    name, _sign, entry = str(given or "").strip().partition("#")
    path = examples.get(name) or local_path(name).absolute()
    if not path.is_file():
        cause = (
            f"There is no search space '{name}'.{suggestion(name, examples)}" if name else "No search space was named."
        )
        raise Refusal(cause, f"Give -e sweep= a file on the controller, or one of: {', '.join(examples)}.")
    with located(f"The search space {path} cannot be used."):
        return _parse(entry or path.stem, profile_yaml.load(path, LIMITS), entry, path.parent)


def _parse(name: str, written: Any, entry: str, folder: Path) -> Space:
    data = mapping("It", written)
    if entry or inferencex.is_config(data):
        data = inferencex.to_space(data, entry)
    require_known(data, KEYS, "key")
    arms = _arms(data)
    own = folder / local_path(str(data["prompts"])) if data.get("prompts") else None
    if own:
        prompts.read(own)
    serve = Settings.parse({"serve": data.get("serve")}).serve
    return Space(name, str(data.get("model") or ""), arms, serve, own, **_method(data))


def _arms(data: Mapping[str, Any]) -> dict[Arm, list[Shape]]:
    rows = data.get("rows", [{}])
    if not isinstance(rows, list):
        raise Refusal("rows must be a list.", "Begin each with a dash.")
    # Split once, and not for each row.
    common = {key: shapes.items(data[key]) for key in ROW_KEYS if key in data}
    arms: dict[Arm, set[Shape]] = {}
    count = 0
    for number, written in enumerate(rows, 1):
        with located(f"In row {number}:" if "rows" in data else ""):
            require_known(own := mapping("a row", written), ROW_KEYS, "key")
            row = {**common, **own}
            if (count := count + _count(row)) > MAX_POINTS:
                raise Refusal(f"It comes to {count} points.", f"A sweep takes up to {MAX_POINTS} points. Split it.")
            row_arms, row_shapes = _row(row)
        for arm in row_arms if row_shapes else ():
            arms.setdefault(arm, set()).update(row_shapes)
    if not arms:
        raise Refusal("It is empty.", "It needs lengths, layouts (or tp) and concurrency.")
    return {arm: sorted(each) for arm, each in arms.items()}


def _count(row: Mapping[str, Any]) -> int:
    """A row's points as it is written, known before its lists are multiplied out. Repeats count."""
    counts = {key: len(shapes.items(row[key])) for key in row}
    if counts.get("concurrency", 0) <= MAX_POINTS:
        counts["concurrency"] = sum(len(shapes.concurrencies([each])) for each in shapes.items(row.get("concurrency")))
    return math.prod(count or 1 for count in counts.values())


def _method(data: Mapping[str, Any]) -> dict[str, Any]:
    method = {}
    for name, kind, most in (("rounds", int, 1000), ("range_ratio", float, 1)):
        try:
            method[name] = kind(str(data.get(name, getattr(Space, name))))
        except ValueError:
            method[name] = 0
        if not 0 < method[name] <= most:
            raise Refusal(f"{name} is {data[name]!r}.", f"Write a number above zero and up to {most}.")
    return method


def _row(row: Mapping[str, Any]) -> tuple[list[Arm], list[Shape]]:
    if "layouts" in row and (others := [key for key in ("tp", "ep", "dp_attention", "pp") if key in row]):
        raise Refusal(f"It has both layouts and {others[0]}.", "Use one way.")
    layouts = [Layout.parse(str(each)) for each in shapes.items(row.get("layouts"))]
    sizes = itertools.product(
        shapes.items(row.get("tp")),
        shapes.items(row.get("pp", 1)),
        _switches(row, "ep"),
        _switches(row, "dp_attention"),
    )
    for gpus, stages, has_ep, has_dp in sizes:
        layouts.append(Layout.parse(f"{'dp' if has_dp else 'tp'}{gpus}-pp{stages}" + "-ep" * (has_ep or has_dp)))
    pairs, users = shapes.lengths(row.get("lengths")), shapes.concurrencies(row.get("concurrency"))
    arms = [Arm(layout, speculative) for layout in layouts for speculative in _switches(row, "speculative")]
    return arms, [Shape(*pair, number) for pair in pairs for number in users]


def _switches(row: Mapping[str, Any], key: str) -> list[bool]:
    given = [str(each).lower() for each in shapes.items(row.get(key, False))]
    if unknown := [word for word in given if word not in options.WORDS]:
        raise Refusal(f"{key} is '{unknown[0]}'.", "Write true, false or [false, true].")
    return sorted({options.WORDS[word] for word in given})
