"""The `vision` check: a model that takes pictures names the colour of a disc, twice, so that a guess does not pass."""

from __future__ import annotations

import base64
import struct
import zlib

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from . import fact, threads
from .chat import BROKEN, Chat
from .reply import extract

COLOURS = {"green": (0, 170, 0), "blue": (0, 0, 230)}
QUESTION = "What color is the circle in this picture? Answer in one word."
SIDE = 224
ROOM_FOR_A_PICTURE = 1536


def run(chat: Chat) -> Check:
    def answer(colour: str) -> str:
        address = f"data:image/png;base64,{base64.b64encode(picture(COLOURS[colour])).decode()}"
        parts = [{"type": "image_url", "image_url": {"url": address}}, {"type": "text", "text": QUESTION}]
        return chat.finish({"messages": [{"role": "user", "content": parts}]}, prompt_room=ROOM_FOR_A_PICTURE).answer

    for colour, said in zip(COLOURS, threads.together(answer, COLOURS)):
        if [each for each in COLOURS if fact.names(said, each)] != [colour]:
            raise Refusal(f"Shown a {colour} circle, it said {extract(said)}.", BROKEN)
    return check("vision", "pass", f"It names the colours of {len(COLOURS)} circles.")


def picture(colour: tuple[int, int, int]) -> bytes:
    """A PNG. A host has no library for pictures."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    def row(y: int) -> bytes:
        inside = (abs(complex(x, y) - complex(SIDE, SIDE) / 2) < SIDE * 0.4 for x in range(SIDE))
        return b"\0" + b"".join(bytes(colour if each else (255, 255, 255)) for each in inside)

    header, rows = struct.pack(">IIBBBBB", SIDE, SIDE, 8, 2, 0, 0, 0), b"".join(map(row, range(SIDE)))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
