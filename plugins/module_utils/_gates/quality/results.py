"""What a host keeps of evaluations: the operator's questions, and each release's answers."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TypedDict, cast

from ..._base import fs
from ..._base.errors import Refusal
from ..._host import paths

FORMAT = 1
# Beside those of the releases in the record, so that a failed candidate's can still be read.
OTHERS_KEPT = 10


class Answer(TypedDict):
    question: str
    expected: str
    reply: str
    is_right: bool


class Result(TypedDict):
    seconds: float
    tasks: dict[str, dict[str, Answer]]  # each question under a hash of its content


def keep_questions(dataset: str, questions: Sequence[Sequence[str]]) -> None:
    """For a later run from a controller that lacks the file."""
    fs.write_json(_questions(dataset), {"format": FORMAT, "questions": questions}, 0o600)


def questions_of(dataset: str) -> list[list[str]]:
    if not (stored := fs.read_notes(_questions(dataset), FORMAT)):
        raise Refusal(f"There is no {dataset} on the controller, and the host has no copy.", "Give model= its profile.")
    return list(stored["questions"])


def read(release: str, exam: str) -> Result | None:
    return cast(Result, fs.read_notes(path_of(release, exam), FORMAT)) or None


def write(release: str, exam: str, result: Result, served: Collection[str]) -> None:
    fs.write_json(path := path_of(release, exam), {"format": FORMAT, **result}, 0o600)
    others = [each for each in path.parent.glob("*.json") if each.stem.rpartition("-")[0] not in served]
    for each in sorted(others, key=lambda each: -each.stat().st_mtime_ns)[OTHERS_KEPT:]:
        each.unlink()


def path_of(release: str, exam: str) -> Path:
    return paths.QUALITY / "results" / f"{release}-{exam}.json"


def _questions(dataset: str) -> Path:
    return paths.QUALITY / "questions" / f"{fs.fingerprint(dataset)[:16]}.json"
