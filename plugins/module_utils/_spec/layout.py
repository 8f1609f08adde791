"""How a release uses GPUs: tp4, tp8-ep, dp8-ep, 2xtp4, tp8-pp2."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from .._base.errors import Refusal
from .options import is_on

MAX_REPLICAS = 8
SIZES = {"tp": "tensor-parallel-size", "dp": "data-parallel-size", "pp": "pipeline-parallel-size"}
EXPERT_PARALLEL = "enable-expert-parallel"


@dataclass(frozen=True)
class Layout:
    replicas: int = 1
    tp: int = 1
    dp: int = 1
    pp: int = 1
    ep: bool = False

    @classmethod
    def parse(cls, text: str) -> Layout:
        found = re.fullmatch(r"(?:([1-9]\d{0,8})x)?((?:[tdp]p[1-9]\d{0,3}-?){1,3})(ep)?(?<!-)", text.strip().lower())
        sizes = re.findall(r"([tdp]p)(\d+)", found[2]) if found else []
        if not found or len(dict(sizes)) < len(sizes):
            raise Refusal(f"'{text}' is not a layout.", "Write it like tp4, tp8-ep, dp8-ep, 2xtp4 or tp4-pp2.")
        if int(found[1] or 1) > MAX_REPLICAS:
            raise Refusal(f"{text} has too many replicas.", f"A host takes at most {MAX_REPLICAS}.")
        return cls(replicas=int(found[1] or 1), ep=bool(found[3]), **{name: int(size) for name, size in sizes})

    @classmethod
    def from_options(cls, serve: Mapping[str, Any]) -> Layout:
        sizes = "-".join(f"{name}{serve.get(option, 1)}" for name, option in SIZES.items())
        return cls.parse(sizes + ("-ep" if is_on(serve.get(EXPERT_PARALLEL)) else ""))

    @classmethod
    def named_in(cls, serve: Mapping[str, Any]) -> Layout | None:
        """None if the options give no size. Expert parallel alone does not say how many GPUs to use."""
        return cls.from_options(serve) if any(name in serve for name in SIZES.values()) else None

    def obeying(self, serve: Mapping[str, Any]) -> Layout:
        """With expert parallel on or off, where the options say which."""
        return replace(self, ep=is_on(serve[EXPERT_PARALLEL])) if EXPERT_PARALLEL in serve else self

    @property
    def gpus_per_replica(self) -> int:
        return self.tp * self.dp * self.pp

    @property
    def gpus(self) -> int:
        return self.replicas * self.gpus_per_replica

    def flaw_on(self, nodes: int) -> str:
        """Why it cannot be spread over so many hosts, if it cannot."""
        share, engine = self.gpus // nodes, self.tp * self.pp
        if nodes > 1 and self.replicas > 1:
            return f"A group is one replica, and {self} has {self.replicas}."
        if nodes > 1 and (self.gpus % nodes or (engine % share and share % engine)):
            return f"The layout {self} cannot be divided evenly among {nodes} hosts."
        return ""

    def share(self, nodes: int) -> Layout:
        """The part that each of so many hosts runs."""
        if nodes == 1:
            return self
        if flaw := self.flaw_on(nodes):
            raise Refusal(flaw, f"Choose one like tp8-pp{nodes} or tp{8 * nodes}.")
        gpus = self.gpus // nodes
        tp = math.gcd(self.tp, gpus)
        return Layout(tp=tp, dp=gpus // tp)

    @property
    def options(self) -> dict[str, Any]:
        sizes = {option: getattr(self, name) for name, option in SIZES.items() if getattr(self, name) > 1}
        return {**sizes, **({EXPERT_PARALLEL: True} if self.ep else {})}

    def __str__(self) -> str:
        parts = [f"{name}{getattr(self, name)}" for name in SIZES if getattr(self, name) > 1] or ["tp1"]
        return (f"{self.replicas}x" if self.replicas > 1 else "") + "-".join(parts + ["ep"] * self.ep)
