"""A bisection's result as Markdown, for a bug report. It names no host, and none of the operator's questions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from .._markdown import plain
from .search import Search, Trial

REPOSITORY = "https://github.com/vllm-project/vllm"


def finding(search: Search) -> str:
    good, *suspects = search.span
    if len(suspects) == 1:
        return f"The first commit that fails the {search.gate} gate is {suspects[0]}. Its parent {good[:12]} passes."
    return (
        f"The first commit that fails the {search.gate} gate is one of the {len(suspects)} after {good[:12]},"
        f" up to {suspects[-1]}. The others have no wheel, or fail in another way."
    )


def markdown(search: Search, setting: Sequence[str]) -> str:
    good, *suspects = search.span
    before, after = (search.trial_of(each) or Trial(each, "skipped") for each in (good, suspects[-1]))
    lines = [f"## vLLM fails the {search.gate} gate from {suspects[-1][:12]} on", "", finding(search), ""]
    lines += [f"- {REPOSITORY}/commit/{each} {plain(search.subjects.get(each, ''))}".rstrip() for each in suspects]
    lines += ["", "### Evidence", *_block(after.failure.evidence if after.failure else [])]
    lines += ["", "### Command line", *_block([after.build["command"]])]
    lines += ["", "### Versions", "", *(f"- {plain(each)}" for each in (*_versions(before, after), *setting))]
    lines += ["", "### Trials", "", "| Commit | Verdict | Gate that failed |", "|---|---|---|"]
    for each in sorted(search.trials, key=lambda each: search.commits.index(each.commit)):
        failed = f"{each.failure.gate or 'install'}: {', '.join(each.failure.signs)}" if each.failure else ""
        lines.append(f"| {each.commit[:12]} | {each.verdict} | {plain(failed)} |")
    return "\n".join([*lines, ""])


def _versions(before: Trial, after: Trial) -> Iterator[str]:
    yield f"vLLM {before.build['version']} passes, and {after.build['version']} fails."
    old, new = (set(each.build["packages"]) for each in (before, after))
    if main := sorted(each for each in new if re.match(r"(torch|triton|transformers|flashinfer-python)==", each)):
        yield f"Packages: {', '.join(main)}"
    if others := sorted(each for each in old ^ new if not each.startswith("vllm")):
        yield f"Packages that only one of the two builds has: {', '.join(others)}"


def _block(lines: Sequence[str]) -> list[str]:
    """Indented, so that nothing in it can end it."""
    return ["", *(f"    {line}" for text in lines for line in text.splitlines())]
