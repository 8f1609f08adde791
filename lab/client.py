"""A client that keeps asking a gateway, and notes who answered."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import requests

QUESTION: dict[str, Any] = {"model": "default", "prompt": "Hello", "max_tokens": 1}
LONGEST_WATCH = 3600


@dataclass(frozen=True)
class Answer:
    time: float
    status: int  # 0 when the connection failed
    # The release's own name, or for a refusal its error type and Retry-After.
    source: str


def session() -> requests.Session:
    direct = requests.Session()
    direct.trust_env = False
    return direct


def ask(url: str, over: requests.Session | None = None) -> Answer:
    try:
        response = (over or session()).post(f"{url}/v1/completions", json=QUESTION, timeout=60)
        reply = response.json()
    except requests.RequestException as error:
        return Answer(time.monotonic(), 0, type(error).__name__)
    source = reply["model"] if response.ok else f"{reply['error']['type']} {response.headers.get('Retry-After')}"
    return Answer(time.monotonic(), response.status_code, source)


class Poller:
    def __init__(self, url: str, pause: float = 0.05) -> None:
        self.answers: list[Answer] = []
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._poll, args=(url, pause))

    def __enter__(self) -> Poller:
        self._thread.start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._finished.set()
        self._thread.join()

    def _poll(self, url: str, pause: float) -> None:
        deadline, is_last = time.monotonic() + LONGEST_WATCH, False
        with session() as kept_alive:
            while not is_last:
                is_last = self._finished.is_set() or time.monotonic() > deadline
                self.answers.append(ask(url, kept_alive))
                self._finished.wait(pause)

    @property
    def story(self) -> list[str]:
        """The answers' sources in order, without repeats."""
        return [source for source, _same in groupby(answer.source for answer in self.answers)]

    @property
    def outage(self) -> float:
        """The longest time between two answers, in seconds."""
        times = [answer.time for answer in self.answers if answer.status == 200]
        return max(later - earlier for earlier, later in zip(times, times[1:]))
