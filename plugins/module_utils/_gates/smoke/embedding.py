"""The checks of a model that embeds."""

from __future__ import annotations

import base64
import contextlib
import math
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..._base import bounded
from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..endpoint import SEE_LOG
from . import threads
from .chat import BROKEN, Chat
from .passages import ANSWERS, FEWEST_RIGHT, QUESTIONS, count_right
from .plan import Plan
from .reply import MALFORMED, extract

Vector = list[float]

# bfloat16 against float32 is above 0.999.
SAME = 0.99
# A record keeps only so many of a vector's numbers, evenly spaced.
KEPT = 256


def vectors(chat: Chat) -> Check:
    """Finite, of the right size, and the same alone and among longer and shorter texts."""
    texts = [*ANSWERS[:4], " ".join(ANSWERS[4:]), "Yes"]
    together, alone = embed(chat, texts), [embed(chat, [text])[0] for text in texts]
    sizes, expected = {len(each) for each in (*together, *alone)}, _size(chat.plan)
    if len(sizes) > 1 or (expected and sizes != {expected}):
        raise Refusal(f"The vectors have {sorted(sizes)} numbers, and should have {expected or 'one size'}.", BROKEN)
    if (least := min(map(cosine, together, alone))) < SAME:
        raise Refusal(f"A text's vector in a batch has a cosine of only {least:.3f} with its vector alone.", BROKEN)
    return check(
        "vectors", "pass", f"They have {min(sizes)} finite numbers, and a cosine of {least:.4f} alone and in a batch."
    )


def related(chat: Chat) -> Check:
    questions, answers = threads.together(lambda texts: embed(chat, texts), (QUESTIONS, ANSWERS))
    right = count_right([[cosine(question, each) for each in answers] for question in questions])
    detail = f"{right} of {len(QUESTIONS)} questions lie closest to their own answers."
    return check("related", "pass", detail) if right >= FEWEST_RIGHT else check("related", "fail", detail, BROKEN)


def measure(chat: Chat) -> str:
    found = embed(chat, ANSWERS)
    step = math.ceil(len(found[0]) / KEPT)
    numbers = [number / math.hypot(*each) for each in found for number in each[::step]]
    return f"{len(found[0])} {base64.b64encode(struct.pack(f'<{len(numbers)}e', *numbers)).decode()}"


def compare(now: str, then: str) -> tuple[bool, str]:
    (size, new), (old_size, old) = _unpacked(now), _unpacked(then)
    if size != old_size:
        return False, f"the vectors have {size} numbers instead of {old_size}"
    least = min(map(cosine, new, old))
    return least >= SAME, f"the vectors have a cosine of at least {least:.4f}, and stored ones need {SAME}"


def embed(chat: Chat, texts: Sequence[str]) -> list[Vector]:
    body = chat.post("/v1/embeddings", {"input": list(texts), "encoding_format": "float"})
    try:
        found = [list(map(float, each["embedding"])) for each in sorted(body["data"], key=lambda each: each["index"])]
    except (ValueError, OverflowError, *MALFORMED):
        found = []
    if len(found) != len(texts):
        raise Refusal(f"The reply lacks a vector for each text: {extract(str(body))}.", SEE_LOG)
    if not all(0 < math.hypot(*each) < 1e30 for each in found):
        raise Refusal("A vector is empty, all zeros or not finite.", BROKEN)
    return found


def cosine(one: Vector, other: Vector) -> float:
    return sum(a * b for a, b in zip(one, other)) / (math.hypot(*one) * math.hypot(*other) or 1)


def _unpacked(written: str) -> tuple[int, list[Vector]]:
    size, text = written.split()
    numbers = [number for (number,) in struct.iter_unpack("<e", base64.b64decode(text))]
    count = len(numbers) // len(ANSWERS)
    return int(size), [numbers[at : at + count] for at in range(0, len(numbers), count)]


def _size(plan: Plan) -> int | None:
    """What sentence-transformers would give, since vLLM silently passes over a Dense layer that it cannot load."""
    if plan.json_option("pooler-config").get("dimensions"):
        return int(plan.json_option("pooler-config")["dimensions"])
    with contextlib.suppress(OSError, ValueError, *MALFORMED):
        folder = Path(plan.weights or "/nonexistent")
        sized = [
            each for each in bounded.read_json(folder / "modules.json") if each["type"].endswith(("Pooling", "Dense"))
        ]
        config: dict[str, Any] = bounded.read_json(folder / sized[-1]["path"] / "config.json")
        return int(config.get("out_features") or config["word_embedding_dimension"])
    return None
