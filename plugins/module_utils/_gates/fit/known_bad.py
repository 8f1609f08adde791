"""Combinations of engine, card and model that others have reported as broken: one entry a case."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..._base.checks import Check, Status, check
from ..._spec import versions
from . import pages
from .dimensions import amount
from .geometry import Geometry
from .settings import Settings

ISSUES = "https://github.com/vllm-project/vllm/issues/"


@dataclass(frozen=True)
class Case:
    status: Status
    traits: set[str]  # all of them, of those that `_traits` gives
    symptom: str
    remedy: str
    report: str
    engines: tuple[versions.Version, versions.Version] = ((0, 0), (99, 0))  # the first and the last
    fixed_by: Mapping[str, str] = field(default_factory=dict)  # variables


CASES = [
    Case(
        "fail",
        {"sm12x", "sparse mla"},
        "This engine has no sparse attention kernel for these cards.",
        "Use vLLM 0.24 or later.",
        f"{ISSUES}45317",
        engines=((0, 0), (0, 23)),
    ),
    *(
        Case(
            status,
            {"sm12x", "block fp8"},
            "This engine picks DeepGEMM kernels that it lacks for these cards.",
            "Set VLLM_USE_DEEP_GEMM: 0 under env, or use vLLM 0.23 or 0.26.",
            f"{ISSUES}47130",
            engines=(engine, engine),
            fixed_by={"VLLM_USE_DEEP_GEMM": "0"},
        )
        # The report names 0.24 and 0.27, and gives 0.26 as working.
        for engine, status in dict[versions.Version, Status](
            {(0, 24): "fail", (0, 25): "warn", (0, 27): "fail"}
        ).items()
    ),
    Case(
        "warn",
        {"sm12x", "dense mla", "fp8 cache"},
        "The Triton MLA kernel has crashed on these cards with an FP8 cache, which NVFP4 checkpoints ask for.",
        "If the start fails, use an INT4 checkpoint with the default cache.",
        f"{ISSUES}46721",
    ),
    *(
        Case(
            status,
            {"sm10x", experts, "trtllm moe"},
            "This engine's FlashInfer writes into its own package for its MoE kernels, and an engine is read-only.",
            "Use vLLM 0.26 or later, or set moe-backend to one other than flashinfer_trtllm.",
            "https://github.com/flashinfer-ai/flashinfer/issues/2834",
            engines=((0, 19), (0, 25)),  # those that depend on flashinfer-cubin
        )
        # The reports are of quantized models, but these engines try the same kernels first for the others.
        for experts, status in dict[str, Status]({"quantized experts": "fail", "plain experts": "warn"}).items()
    ),
    Case(
        "fail",
        {"block indexer", "other block size"},
        "This model's sparse attention takes only its own block size.",
        "Set block-size: 128.",
        "https://github.com/guqiong96/Lvllm/issues/76",
    ),
]


def run(geometry: Geometry, settings: Settings) -> list[Check]:
    traits = _traits(geometry, settings)
    found = [
        check("known_bad", case.status, f"{case.symptom} See {case.report}.", case.remedy)
        for case in CASES
        if case.traits <= traits
        and case.engines[0] <= settings.version <= case.engines[1]
        and not (case.fixed_by and all(str(settings.env.get(name)) == value for name, value in case.fixed_by.items()))
    ]
    return found or [check("known_bad", "pass", "No reported fault matches this engine, card and model.")]


def _traits(geometry: Geometry, settings: Settings) -> set[str]:
    sparse_block = amount(geometry.block_indexer, "sparse_block_size")
    is_quantized = geometry.quantization or settings.serve.get("quantization")
    moe_backend = str(settings.serve.get("moe-backend") or settings.mapping("kernel-config").get("moe_backend", "auto"))
    traits = {
        "sm12x": settings.generation == 12,
        "sm10x": settings.generation == 10,
        "quantized experts": geometry.experts and is_quantized,
        "plain experts": geometry.experts and not is_quantized,
        "trtllm moe": moe_backend == "auto" or "trtllm" in moe_backend,
        "sparse mla": geometry.is_sparse_mla,
        "dense mla": geometry.latent and not geometry.is_sparse_mla,
        "block fp8": geometry.weight_block,
        "fp8 cache": pages.dtype(geometry, settings) in pages.FP8,
        "block indexer": geometry.block_indexer,
        "other block size": settings.count("block-size", sparse_block) != sparse_block,
    }
    return {name for name, holds in traits.items() if holds}
