"""The tokens that a model's own tokenizer sets apart from text, read from its files."""

from __future__ import annotations

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..._base import bounded
from . import markup

SETTINGS = ("tokenizer_config.json", "special_tokens_map.json")
# Of these, only the list of that name is parsed. The vocabulary beside it would take seconds of an outage.
VOCABULARIES = {"tokenizer.json": "added_tokens", "tekken.json": "special_tokens"}
VOCABULARY = bounded.Limits(mebibytes=128)
LIST_BYTES = 16 << 20
SHORTEST, LONGEST = 3, 64
# Less of a token than this, such as `<fi`, could be anything.
SHORTEST_PIECE = 4
# Usage lines and templates have these too: <filename>, [ARGS].
PLACEHOLDER = re.compile(r"</?[a-z]+>|\[[A-Z]+\]")


@dataclass(frozen=True)
class SpecialTokens:
    tokens: frozenset[str] = frozenset()
    unread: tuple[str, ...] = ()  # why, for each file that gave none

    def whole_in(self, text: str) -> Iterator[str]:
        for rest, lengths in self._places(text):
            yield from (rest[:length] for length in lengths if rest[:length] in self.tokens)

    def broken_in(self, text: str) -> Iterator[str]:
        """Beginnings of tokens after which the text goes on. A plain `i<filename` is not enough."""
        for rest, _lengths in self._places(text):
            piece = rest.split(maxsplit=1)[0]
            is_plain = len(piece) < 2 * SHORTEST_PIECE or PLACEHOLDER.fullmatch(f"{piece}>")
            if piece != rest and not is_plain and piece not in self.tokens and _begins_one(self._forwards, piece):
                yield piece

    def unmistakable_in(self, text: str) -> Iterator[str]:
        return (token for token in self.whole_in(text) if not PLACEHOLDER.fullmatch(token))

    def cut_off(self, text: str) -> str | None:
        """A token's beginning that ends the text, or its end that begins it."""
        for length in range(min(len(text), LONGEST), SHORTEST_PIECE - 1, -1):
            last, first = text[-length:], text[:length]
            if _is_marked(last) and _begins_one(self._forwards, last):
                return last
            if not first[-1].isalnum() and _begins_one(self._backwards, first[::-1]):
                return first
        return None

    def _places(self, text: str) -> Iterator[tuple[str, list[int]]]:
        """The text from each place where a token may begin, and how long that token may be."""
        for head, lengths in self._lengths.items():
            at = -1
            while (at := text.find(head, at + 1)) >= 0:
                yield text[at : at + LONGEST], lengths

    @cached_property
    def _lengths(self) -> dict[str, list[int]]:
        """By a token's first characters, so that thousands of reserved tokens cost one search."""
        lengths: dict[str, set[int]] = {}
        for token in self._forwards:
            lengths.setdefault(token[:SHORTEST], set()).add(len(token))
        return {head: sorted(each, reverse=True) for head, each in lengths.items()}

    @cached_property
    def _forwards(self) -> list[str]:
        return sorted(self.tokens)

    @cached_property
    def _backwards(self) -> list[str]:
        return sorted(token[::-1] for token in self.tokens)


NO_TOKENS = SpecialTokens()


def read(weights: str | None, tokenizer: Any = None) -> SpecialTokens:
    """`tokenizer` is vLLM's option, which counts if it names a folder."""
    folder = tokenizer if isinstance(tokenizer, str) and tokenizer.startswith("/") else weights
    tokens: set[str] = set()
    unread = []
    for path in [Path(folder, name) for name in (*SETTINGS, *VOCABULARIES)] if folder else []:
        try:
            if path.is_file():
                tokens.update(_markup_among(_settings(path) if path.name in SETTINGS else _listed(path)))
        except bounded.Unreadable as error:
            unread.append(error.cause)
        except OSError as error:
            unread.append(f"{path} cannot be read: {error.strerror}.")
    return SpecialTokens(frozenset(tokens), tuple(unread))


def _settings(path: Path) -> Iterator[Any]:
    settings = bounded.read_json(path)
    if not isinstance(settings, dict):
        raise bounded.Unreadable(f"{path} is not a JSON object.")
    for name, value in settings.items():
        if name.endswith("_token"):
            yield value
        elif name.endswith(("_special_tokens", "_tokens_decoder")) and isinstance(value, (dict, list)):
            yield from value.values() if isinstance(value, dict) else value


def _listed(path: Path) -> list[Any]:
    name, data = VOCABULARIES[path.name], bounded.read_bytes(path, VOCABULARY)
    begins = re.search(rb'"%b"\s*:\s*\[' % name.encode(), data)
    if not begins:
        return []
    text = data[begins.end() - 1 : begins.end() + LIST_BYTES].decode(errors="replace")
    try:
        listed: list[Any] = json.JSONDecoder(parse_int=len, parse_float=len).raw_decode(text)[0]
    except (ValueError, RecursionError) as error:
        raise bounded.Unreadable(f"The {name} of {path} are not a list of up to {LIST_BYTES >> 20} MiB.") from error
    return listed


def _markup_among(entries: Iterable[Any]) -> Iterator[str]:
    """Makers also add words, runs of spaces and HTML tags as tokens, and some mark their think tags as not special."""
    for entry in entries:
        fields = entry if isinstance(entry, dict) else {"content": entry}
        token = fields.get("content") or fields.get("token_str")
        if not isinstance(token, str) or not SHORTEST <= len(token := token.strip()) <= LONGEST:
            continue
        is_enclosed = _is_marked(token[0]) and _is_marked(token[-1])
        is_special = fields.get("special", True) and _is_marked(token)
        if (is_enclosed or is_special) and any(map(str.isalpha, token)) and not markup.is_html(token):
            yield token


def _is_marked(text: str) -> bool:
    """Whether it has a sign that no word has."""
    return bool(re.search(r"[^\w\s▁'.-]", text))


def _begins_one(ordered: list[str], piece: str) -> bool:
    at = bisect_left(ordered, piece)
    return at < len(ordered) and ordered[at].startswith(piece)
