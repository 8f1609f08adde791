"""The checks of a transcriber."""

from __future__ import annotations

import base64
import difflib
import re
import struct
import zlib
from functools import cache

from ..._base.checks import Check, check
from ..._spec.workload import Call, transcription
from . import clip
from .chat import BROKEN, Chat
from .reply import extract

MOST_TOKENS = 48
# The voice is synthetic, so a healthy model may mishear a word.
ALIKE = 0.75


def words(chat: Chat) -> Check:
    heard = measure(chat)
    if _likeness(heard, clip.WORDS) >= ALIKE:
        return check("words", "pass", f"It heard {extract(heard)}.")
    return check("words", "fail", f"It heard {extract(heard)} for {clip.WORDS!r}.", BROKEN)


def measure(chat: Chat) -> str:
    chat.last_seen = str(chat.endpoint.call(request(chat.endpoint.model), chat.deadline).get("text"))[:1000]
    return chat.last_seen


def compare(now: str, then: str) -> tuple[bool, str]:
    return _likeness(now, clip.WORDS) >= _likeness(
        then, clip.WORDS
    ) - 0.1, f"it hears {extract(now)}, where that heard {extract(then)}"


@cache
def request(model: str) -> Call:
    """The clip has 8 bits a sample, at half the rate."""
    samples = [(byte - 128) << 8 for byte in zlib.decompress(base64.b64decode(clip.SOUND))]
    doubled = [each for one, other in zip(samples, samples[1:]) for each in (one, (one + other) // 2)]
    return transcription(model, struct.pack(f"<{len(doubled)}h", *doubled), MOST_TOKENS)


def _likeness(one: str, other: str) -> float:
    first, second = (re.findall(r"\w+", each.lower()) for each in (one, other))
    return difflib.SequenceMatcher(None, first, second).ratio()
