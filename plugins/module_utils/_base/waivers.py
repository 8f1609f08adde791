"""Lets an operator overrule a prediction. The gates that judge a running server take no waiver."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from .checks import Check


def apply(checks: Iterable[Check], waived: Collection[str]) -> list[Check]:
    return [
        {**each, "status": "warn", "detail": f"Waived: {each['detail']}"}
        if each["status"] == "fail" and each["name"] in waived
        else each
        for each in checks
    ]
