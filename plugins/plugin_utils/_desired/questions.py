"""The operator's own questions for the quality gate: prompts and answers, as JSONL or CSV."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from ...module_utils._base import bounded
from ...module_utils._base.errors import Refusal

LIMITS = bounded.Limits(mebibytes=16, values=10_000)
MOST = 20_000
COLUMNS = {"prompt": ("prompt", "question", "input"), "answer": ("answer", "target", "expected")}
NEEDS = "Give each question a prompt and an answer, under those names."

Row = tuple[int, Mapping[str, Any]]  # with its line's number


def read(path: Path) -> list[list[str]]:
    try:
        text = bounded.read_bytes(path, LIMITS, "Use fewer questions.").decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refusal(f"The dataset {path} is not UTF-8.", "Save it as UTF-8.") from error
    except OSError as error:
        raise Refusal(f"The dataset {path} cannot be read: {error.strerror}.", "Correct quality's dataset.") from error
    lines = list(io.StringIO(unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " "), newline=None))
    try:
        is_json = "json" in path.suffix.lower() or text.lstrip().startswith("{")
        rows = _json_rows(lines) if is_json else _csv_rows(lines)
        found = [[_cell(number, row, column) for column in COLUMNS] for number, row in rows]
    except Refusal as refusal:
        raise Refusal(f"The dataset {path} cannot be used. {refusal.cause}", refusal.remedy) from refusal
    if not 0 < len(found) <= MOST:
        raise Refusal(f"The dataset {path} has {len(found):,} questions.", f"It may have from 1 to {MOST:,}.")
    return found


def _json_rows(lines: list[str]) -> Iterator[Row]:
    remedy = 'Write one object a line, like {"prompt": "...", "answer": "..."}.'
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.startswith("#"):
            if not isinstance(row := bounded.parse_json(f"Line {number}", line, LIMITS, remedy), dict):
                raise Refusal(f"Line {number} is no object.", remedy)
            yield number, {_plain(name): value for name, value in row.items()}


def _csv_rows(lines: list[str]) -> Iterator[Row]:
    above, delimiter, names = _header(lines)
    csv.field_size_limit(LIMITS.size)
    reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            number = above + reader.line_num
            if any(cell.strip() for cell in cells[len(names) :]):
                raise Refusal(
                    f"Line {number} has more cells than the header.", f"Put quotes around text with '{delimiter}'."
                )
            if any(map(str.strip, cells)) and list(map(_plain, cells)) != names:
                row = dict(zip(names, cells))
                # A spreadsheet that separates with semicolons writes a decimal comma.
                if delimiter == ";" and re.fullmatch(r"-?\d[\d.]*,\d+", answer := _cell(number, row, "answer")):
                    raise Refusal(
                        f"Line {number} has the answer {answer}, which could be two numbers.",
                        "Write it without a comma.",
                    )
                yield number, row
    except csv.Error as error:
        raise Refusal(f"Line {above + reader.line_num}: {error}.", "Check the quotes up to there.") from error


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The number of its line, its delimiter and its names. A title may stand above it."""
    for number, line in enumerate(lines[:20], 1):
        for delimiter in ",;\t|":
            names = [_plain(name.strip().strip('"')) for name in line.split(delimiter)]
            if all(_known(names, column) for column in COLUMNS):
                return number, delimiter, names
    raise Refusal("It has no header with the columns prompt and answer.", NEEDS)


def _cell(number: int, row: Mapping[str, Any], column: str) -> str:
    value = next((row[name] for name in _known(row, column)), None)
    if isinstance(value, (list, dict)):
        raise Refusal(f"The {column} in line {number} is not text.", "Write it as one string.")
    if value is None or not str(value).strip():
        raise Refusal(f"Line {number} has no {column}.", NEEDS)
    return format(Decimal(str(value)), "f") if isinstance(value, float) else str(value).strip()


def _known(names: Iterable[str], column: str) -> list[str]:
    return [name for name in COLUMNS[column] if name in names]


def _plain(name: str) -> str:
    return name.strip().lower()
