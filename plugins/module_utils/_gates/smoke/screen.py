"""Signs of a broken model or parser that show in any reply, whatever the question."""

from __future__ import annotations

import re
from collections.abc import Iterator

from . import markup
from .special_tokens import NO_TOKENS, SpecialTokens

# Dashes and the like are left out: healthy models draw rules and tables with them.
RUN = re.compile(r"([^\s\-=_*#~─━═])\1{31}")
REPEATS = re.compile(r"(.{2,200}?)\1{4,}", re.DOTALL)
NOT_A_RULE = re.compile(r"[^\s\-=_*#~─━═|:+]")
LOOP_WINDOW = 16000
# Undecodable bytes, control characters, a tokenizer's own signs for a space or a line's end, and UTF-8 read as cp1252.
BROKEN_TEXT = re.compile(r"[\ufffd\ud800-\udfff\x00-\x08\x0e-\x1a]|[Ġ▁][a-z]|ĊĊ|â€")


def fault_in(text: str) -> str | None:
    if run := RUN.search(text):
        return f"a run of {run[1]!r}"
    # A model that falls into a loop stays in it, so the end of a very long reply is enough.
    for loop in REPEATS.finditer(text[-LOOP_WINDOW:]):
        is_long = len(loop[0]) >= 200 or len(loop[0]) >= max(60, 10 * len(loop[1]))
        if is_long and NOT_A_RULE.search(loop[1]):
            return f"a loop of {loop[1][:40]!r}"
    # The token limit can fall inside a character.
    if broken := BROKEN_TEXT.search(text.removesuffix("\ufffd")):
        return f"broken text ({broken[0]!r})"
    return None


def leak_in(
    text: str, own: SpecialTokens = NO_TOKENS, *, is_reasoning: bool = False, is_finished: bool = True
) -> str | None:
    """The first piece of markup in a text. One that met the token limit may stop anywhere, even inside an HTML tag."""
    return next(filter(None, _leaks(text.rstrip(), own, is_reasoning, is_finished)), None)


def _leaks(text: str, own: SpecialTokens, is_reasoning: bool, is_finished: bool) -> Iterator[str | None]:
    for shape in (markup.THINKING_BEGINS, markup.THINKING_ENDS, markup.CONTROL):
        yield _first(shape, text)
    prose = markup.prose_of(text, is_finished=is_finished)
    yield _first(markup.SEQUENCE, prose)
    if is_reasoning:
        # While it thinks, a healthy model may remind itself how a call or an answer is written.
        yield from (token for token in own.unmistakable_in(text) if not markup.CALL.match(token))
        yield from (tag for tag in markup.unopened(prose) if tag == "</s>")
    else:
        yield _first(markup.CALL, prose)
        yield from own.unmistakable_in(text)
        yield from own.whole_in(prose)
        yield from own.broken_in(prose)
        yield from markup.unopened(prose)
    if is_finished:
        yield markup.cut_off(text) or _first(markup.UNENDED, text) or own.cut_off(text)


def _first(shape: re.Pattern[str], text: str) -> str | None:
    found = shape.search(text)
    return found[0] if found else None


def split_thinking(content: str, *, is_finished: bool) -> tuple[str, str]:
    """The thinking that leads a reply, and the rest. The opening tag may have been part of the prompt."""
    opening = markup.THINKING_BEGINS.match(content.lstrip())
    text = content.lstrip()[opening.end() :] if opening else content
    if closing := markup.THINKING_ENDS.search(text):
        return text[: closing.start()], text[closing.end() :]
    return (text, "") if opening and not is_finished else ("", text)
