"""What a gate reports."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, TypedDict

Status = Literal["pass", "warn", "fail", "skipped"]


class _Seen(TypedDict, total=False):
    latency_s: float
    extract: str
    usage: dict[str, int]
    reasoning_chars: int
    drift: float
    loss: float
    loss_error: float


class Check(_Seen):
    name: str
    status: Status
    detail: str
    remedy: str


def check(name: str, status: Status, detail: str, remedy: str = "") -> Check:
    return {"name": name, "status": status, "detail": detail, "remedy": remedy}


def verdict(checks: Iterable[Check]) -> Status:
    """A gate passes only if all its checks do. One that was skipped among others that ran makes it `warn`."""
    statuses = {each["status"] for each in checks}
    if "fail" in statuses:
        return "fail"
    if statuses <= {"skipped"}:
        return "skipped"
    return "pass" if statuses == {"pass"} else "warn"


def failure_message(checks: Iterable[Check]) -> str:
    """Empty when no check failed."""
    failed = (each for each in checks if each["status"] == "fail")
    return "\n".join(f"{each['name']}: {each['detail']} {each['remedy']}".strip() for each in failed)
