"""What a model does, and the smallest request that makes it do that."""

from __future__ import annotations

import io
import json
import wave
from enum import Enum
from typing import Any, NamedTuple

SAMPLES_A_SECOND = 16000
BOUNDARY = "modelops-vllm-form"


class Call(NamedTuple):
    path: str
    content_type: str
    body: bytes
    answer: str  # the key that a reply must have


class Workload(Enum):
    GENERATE = "generate"
    COMPLETE = "complete"  # it generates, and has no chat template
    EMBED = "embed"
    SCORE = "score"
    TRANSCRIBE = "transcribe"

    @property
    def generates(self) -> bool:
        return self in (Workload.GENERATE, Workload.COMPLETE)

    def sign_of_life(self, model: str) -> Call:
        """/health runs no model, so a hung engine passes it."""
        if self == Workload.TRANSCRIBE:
            return transcription(model, bytes(SAMPLES_A_SECOND // 5), most_tokens=1)
        if self == Workload.EMBED:
            return _json("/v1/embeddings", "data", model=model, input="Hello")
        if self == Workload.SCORE:
            return _json("/rerank", "results", model=model, query="Hello", documents=["Hello"])
        return _json("/v1/completions", "choices", model=model, prompt="Hello", max_tokens=1)


def transcription(model: str, samples: bytes, most_tokens: int) -> Call:
    """`samples` have 16 bits each."""
    sound = io.BytesIO()
    with wave.open(sound, "wb") as file:
        file.setparams((1, 2, SAMPLES_A_SECOND, 0, "NONE", ""))
        file.writeframes(samples)
    fields = {"model": model, "language": "en", "temperature": 0, "max_completion_tokens": most_tokens}
    parts = [f'name="{name}"\r\n\r\n{value}'.encode() for name, value in fields.items()]
    parts.append(b'name="file"; filename="clip.wav"\r\nContent-Type: audio/wav\r\n\r\n' + sound.getvalue())
    body = b"".join(f"--{BOUNDARY}\r\nContent-Disposition: form-data; ".encode() + part + b"\r\n" for part in parts)
    kind = f"multipart/form-data; boundary={BOUNDARY}"
    return Call("/v1/audio/transcriptions", kind, body + f"--{BOUNDARY}--\r\n".encode(), "text")


def _json(path: str, answer: str, **request: Any) -> Call:
    return Call(path, "application/json", json.dumps(request).encode(), answer)
