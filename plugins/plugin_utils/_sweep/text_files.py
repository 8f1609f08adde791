"""A sweep as Markdown and CSV."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterator
from typing import Any

from .._markdown import plain
from . import comparison, points, tables
from .results import Run
from .tables import Table

FIRST_COLUMNS = ("host", "hardware", "layout", "speculative", *points.SHAPE, "tok_s_user", "tok_s_gpu")


def summary(run: Run) -> str:
    lines = [f"## Sweep of {plain(run['model']['name'])}", "", *(f"- {plain(fact)}" for fact in tables.facts(run))]
    for each in run["choices"]:
        lines += ["", plain(tables.choice(run, each)), *(["", f"    {each['command']}"] if each["command"] else [])]
    for scene, group in points.grouped(run["points"], *points.SCENE).items():
        lines += [
            "",
            f"### {plain(tables.scene(*scene))}",
            *_table(tables.frontier(group)),
            *_table(tables.matched(group)),
        ]
    return "\n".join([*lines, *_table(tables.troubles(run)), ""])


def compared(first: Run, second: Run) -> str:
    lines = [f"- {plain(each)}" for each in comparison.facts(first, second)]
    return "\n".join(
        [*lines, *_table(comparison.table(first, second)), *_table(comparison.unmeasured(first, second)), ""]
    )


def as_csv(run: Run) -> str:
    columns = list(dict.fromkeys([*FIRST_COLUMNS, *(name for point in run["points"] for name in point)]))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(point.get(name)) for name in columns] for point in run["points"])
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, dict):
        return json.dumps(value)
    if isinstance(value, list):
        return " ".join(map(str, value))
    # A spreadsheet would run it as a formula.
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def _table(table: Table) -> Iterator[str]:
    if table.rows:
        rules = ["---" if number < table.text_columns else "---:" for number in range(len(table.headings))]
        yield from ["", f"**{table.title}**", ""]
        for row in (table.headings, rules, *([plain(cell) for cell in row] for row in table.rows)):
            yield f"| {' | '.join(row)} |"
