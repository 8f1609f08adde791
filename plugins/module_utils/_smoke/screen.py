"""Signs of a broken model or parser that show in any reply, whatever the question."""

from __future__ import annotations

import re

# Dashes and the like are left out: healthy models draw rules and tables with them.
RUN = re.compile(r"([^\s\-=_*#~─━═])\1{31}")
REPEATS = re.compile(r"(.{2,200}?)\1{4,}", re.DOTALL)
NOT_A_RULE = re.compile(r"[^\s\-=_*#~─━═|:+]")
LOOP_WINDOW = 16000
# Undecodable bytes, control characters, a tokenizer's own signs for a space or a line's end, and UTF-8 read as cp1252.
BROKEN_TEXT = re.compile(r"[\ufffd\ud800-\udfff\x00-\x08\x0e-\x1a]|[Ġ▁][a-z]|ĊĊ|â€")

_THINK = r"(?:\w+:)?(?:think|thinking|thought)(?:[:_]\w+)?"
THINKING_BEGINS = re.compile(rf"<{_THINK}>|◁think▷|\[THINK\]|<\|channel>|<\|START_THINKING\|>")
THINKING_ENDS = re.compile(rf"</{_THINK}>|◁/think▷|\[/THINK\]|<channel\|>|<\|END_THINKING\|>")
SPECIAL_TOKEN = re.compile(
    r"<[|\uff5c][\w▁:./-]{1,60}[|\uff5c]?>|<\w{1,30}\|>"
    r"|<(?:unk|pad|bos|eos|sop|/s|unused\d+|(?:start|end)_of_turn|\w+:[be]os)>|\[(?:/?INST|gMASK|[BE]OS|PAD|UNK)\]"
    r"|\]~!?b[\[\]]|\[e~\[|\]<\]\w+\[>\["
)
TOOL_MARKUP = re.compile(
    r"</?(?:\w+:)?(?:tool_calls?|arg_key|arg_value)>|<(?:invoke|parameter) name=|<function=|\[TOOL_CALLS\]"
)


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


def leak_in(text: str, *, is_reasoning: bool = False) -> str | None:
    """While it thinks, a healthy model may remind itself how a tool call is written."""
    patterns = [THINKING_BEGINS, THINKING_ENDS, SPECIAL_TOKEN, *([] if is_reasoning else [TOOL_MARKUP])]
    return next((found[0] for pattern in patterns if (found := pattern.search(text))), None)


def split_thinking(content: str, *, is_finished: bool) -> tuple[str, str]:
    """The thinking that leads a reply, and the rest. The opening tag may have been part of the prompt."""
    opening = THINKING_BEGINS.match(content.lstrip())
    text = content.lstrip()[opening.end() :] if opening else content
    if closing := THINKING_ENDS.search(text):
        return text[: closing.start()], text[closing.end() :]
    return (text, "") if opening and not is_finished else ("", text)
