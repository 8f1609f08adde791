"""The shapes of the markup that a model writes for its parsers, and that no client should see.

Code, HTML and mathematics use the same brackets. So a shape counts anywhere only if they never have it, and
otherwise only in prose. Every repetition that could be tried at many places is bounded, to keep a search linear.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

_WIDE = "\uff5c"  # the full-width bar
_THINK = r"(?:\w{1,30}[:|])?(?:think|thinking|thought)(?:[:_]\w{1,30})?"
THINKING_BEGINS = re.compile(rf"<{_THINK}>|◁think▷|\[THINK\]|<\|channel>|<\|START_THINKING\|>")
THINKING_ENDS = re.compile(rf"</{_THINK}>|◁/think▷|\[/THINK\]|<channel\|>|<\|END_THINKING\|>")


def _any_of(*shapes: str) -> re.Pattern[str]:
    return re.compile("|".join(shapes))


# These count anywhere.
CONTROL = _any_of(
    # A full-width bar inside a tag, of which either end may be missing.
    rf"</?[a-zA-Z]{{0,30}}{_WIDE}(?:[!-;=?-~ ▁{_WIDE}]{{0,120}}>|[a-zA-Z_▁][a-zA-Z_▁{_WIDE}]{{0,60}})",
    rf"[a-zA-Z_▁]{{1,30}}{_WIDE}(?:[a-z_]{{1,30}})?>|{_WIDE}[A-Z]{{3,30}}{_WIDE}(?=[a-z_])",
    # A bar against a bracket. One letter between bars is an absolute value or a bra-ket.
    r'<\|(?:[a-zA-Z][\w▁:./-]{1,60}|")\|?>|<\w{2,30}\|>',
    r'<\|\w{2,30}\|[a-z_]{2}[\w ="]{0,100}>|</\w{0,30}\|[\w|]{1,60}>?',
    r"\A[a-z]{1,30}_\w{1,30}\|>",
    r"◁/?\w{1,30}▷",
    # Brackets that face outwards.
    r"\]~!?[a-z][\[\]]|\[[a-z]~\[|\]<\]\w{1,30}(?:\[>?\[?)?",
)
# These count only in a finished text, because of what does not follow them. In 0<|step_size|<1 a second bar does.
UNENDED = _any_of(r"<\|[a-zA-Z]{2,30}[_:▁](?![^\n<]{0,80}\|)[\w▁:]{0,60}", rf"{_WIDE}[A-Z]{{3,30}}{_WIDE}\Z")
# These count outside code.
SEQUENCE = _any_of(
    r"<(?:unk|pad|[be]os|[se]op|(?:unused|ctrl|reserved|extra_id|SPECIAL)_?\d{1,9}|\w{1,30}:[be]os)>",
    r"<(?:start|begin|end)_of_(?:turn|text|sentence|image|audio)>",
    r"\[(?:/?INST|[gs]MASK|[BE]OS|PAD|UNK)\]",
)
# Whatever a maker puts around them, these words in a tag's name speak of a call.
_OF_A_CALL = r"(?:tools?|function)_(?:call|re(?:sponse|sult|quest)|sep|use)|arg_(?:key|value|type)"
_CALL_NAME = rf"(?:[a-z][a-z0-9_]{{0,30}}[:|_])?(?:{_OF_A_CALL})[\w:]{{0,30}}"
# These count outside code and outside reasoning.
CALL = _any_of(
    rf"</{_CALL_NAME}>?|<{_CALL_NAME}(?:>|(?=[\s<{{]))",
    r"<(?:\w{1,30}:)?(?:invoke|parameter|function)(?: name)?=",
    r'\[(?:(?:TOOL|CALL)_[A-Z_]{1,30}|[A-Z_]{1,30}_TOOLS|/[A-Z_]{4,30})\]|\[[A-Z_]{3,30}\](?=\{")',
)

_LAST_PIECE = re.compile(rf"(</?[|{_WIDE}]?|\[/?|◁/?)([a-zA-Z][\w▁:|]{{0,60}})?\Z")
_NAMES = ("thinking", "tool_calls", "function_calls", "invoke", "parameter", "arg_key", "arg_value", "end_of_turn")
_TAG = re.compile(r"<(/?)([a-zA-Z][\w:.-]{0,60})(>?)")
_CODE = re.compile(r"```.*?```|`[^`\n]{1,200}`", re.DOTALL)
_OPEN_CODE = re.compile(r"```.*|`[^`\n]{1,200}\Z", re.DOTALL)
_HTML = re.compile(
    "a|abbr|address|article|aside|audio|b|blockquote|body|br|button|canvas|caption|center|cite|code|col|colgroup|dd|del"
    "|details|dialog|div|dl|dt|em|embed|fieldset|figcaption|figure|font|footer|form|g|h[1-6]|head|header|hr|html|i|iframe"
    "|img|input|ins|kbd|label|legend|li|link|main|mark|math|meta|nav|object|ol|option|p|path|picture|pre|q|s|script"
    "|section|select|small|source|span|strong|style|sub|summary|sup|svg|table|tbody|td|template|textarea|tfoot|th|thead"
    "|time|title|tr|u|ul|var|video",
    re.IGNORECASE,
)


def prose_of(text: str, *, is_finished: bool) -> str:
    """Code that a finished text never closes is not taken for code, since a leak may be what ended it."""
    prose = _CODE.sub(" ", text)
    return prose if is_finished else _OPEN_CODE.sub("", prose)


def is_html(tag: str) -> bool:
    return bool((found := _TAG.fullmatch(tag)) and _HTML.fullmatch(found[2]))


def unopened(prose: str) -> Iterator[str]:
    """Tags that close what nothing opened, as when a parser has taken the first half of a pair."""
    opened: Counter[str] = Counter()
    for tag in _TAG.finditer(prose):
        closes, name, is_whole = tag.groups()
        is_cut = prose[tag.end() : tag.end() + 1].isspace()
        if not closes:
            opened[name] += 1
        # An answer may go on with a page that the question began, but </s> is far more often the end of a text.
        elif (is_whole or is_cut) and not opened[name] and (tag[0] == "</s>" or not _HTML.fullmatch(name)):
            yield tag[0]


def cut_off(text: str) -> str | None:
    """The beginning of a tag with which the text ends."""
    last = _LAST_PIECE.search(text[-70:])
    if not last:
        return None
    opening, name = last[1], last[2] or ""
    if opening.startswith("[") and not name.isupper():
        return None
    if opening == "<|" and name.endswith("|") and text[: -len(last[0])].rstrip().endswith("|"):
        return None  # |a|<|b|
    if opening not in ("<", "[", "◁"):
        return last[0]
    # After a plain bracket, only the name tells a tag from `i<limit`.
    word = re.split("[:|]", name.lower())[-1]
    is_tag = len(name) > 2 and (any(each.startswith(word) for each in _NAMES) or re.search(_OF_A_CALL, word))
    return last[0] if is_tag else None
