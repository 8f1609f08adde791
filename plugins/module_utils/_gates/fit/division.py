"""Whether a model's heads, layers, experts and quantization blocks can be shared out as a layout asks."""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd

from ..._base.checks import Check, check
from ..._spec import versions
from ..._spec.layout import Layout
from .caches import Attention, Convolution, Recurrent
from .dimensions import MAX_SIZE
from .geometry import Geometry
from .settings import Settings

FINEST_BLOCK = 32


def run(geometry: Geometry, layout: Layout, settings: Settings) -> list[Check]:
    return [_heads(geometry, layout, settings), *_experts(geometry, layout), *_blocks(geometry, layout, settings)]


def _splits_heads(geometry: Geometry, tp: int) -> bool:
    states = geometry.keeps(Recurrent)
    divided = [geometry.heads, *(each.heads for each in geometry.keeps(Convolution))]
    divided += [state.heads for state in states] + [state.groups for state in states if state.groups > 1]
    copied = [each.heads for each in geometry.keeps(Attention)]
    return all(heads % tp == 0 for heads in divided) and all(heads % tp == 0 or tp % heads == 0 for heads in copied)


def _spelled_heads(geometry: Geometry) -> str:
    said = [f"{geometry.heads} heads", *(f"{each.heads} KV heads" for each in geometry.keeps(Attention))]
    for state in geometry.keeps(Recurrent):
        groups = f" in {state.groups} groups" if state.groups > 1 else ""
        said += [f"{state.heads} recurrent heads{groups}"] if state.heads else []
    return " and ".join(dict.fromkeys(said))


def _heads(geometry: Geometry, layout: Layout, settings: Settings) -> Check:
    heads = _spelled_heads(geometry)
    if not _splits_heads(geometry, layout.tp):
        working = [str(tp) for tp in range(1, 17) if _splits_heads(geometry, tp)]
        return check("heads", "fail", f"TP{layout.tp} does not divide {heads}.", f"Use a TP of {', '.join(working)}.")
    if layout.pp > geometry.layers:
        return check("heads", "fail", f"{geometry.layers} layers cannot fill {layout.pp} stages.", "Use fewer.")
    copies = layout.tp if geometry.latent else max(1, layout.tp // geometry.kv_heads)
    if copies % settings.context_shards:
        detail = f"decode-context-parallel-size must divide the {copies} copies that TP{layout.tp} keeps of a KV head."
        return check("heads", "fail", detail, "Lower it, or raise TP.")
    return check("heads", "pass", f"TP{layout.tp} divides {heads}.")


def _experts(geometry: Geometry, layout: Layout) -> Iterator[Check]:
    ranks = layout.tp * layout.dp
    if not geometry.experts:
        if layout.ep:
            yield check("experts", "fail", "The model has no experts.", "Use a layout without -ep.")
    elif layout.ep and geometry.experts % ranks:
        detail = f"{geometry.experts} experts do not divide evenly among {ranks} GPUs."
        yield check("experts", "fail" if geometry.experts < ranks else "warn", detail, "Use a count that divides them.")
    elif not layout.ep and geometry.expert_width % ranks:
        detail = f"{ranks} GPUs do not divide an expert's width of {geometry.expert_width}."
        yield check("experts", "fail", detail, "Add -ep to the layout.")
    else:
        yield check("experts", "pass", f"{geometry.experts} experts spread over {ranks} GPUs.")


def _blocks(geometry: Geometry, layout: Layout, settings: Settings) -> Iterator[Check]:
    block = geometry.weight_block or _group_size(geometry)
    if not block:
        return
    parts = {"expert": (geometry.expert_width, 1 if layout.ep else layout.tp * layout.dp)}
    if geometry.weight_block:  # checkpoints in groups often leave their dense layers unquantized
        parts["dense"] = (geometry.dense_width, layout.tp)
    for part, (width, ranks) in parts.items():
        if ranks == 1 or width % (ranks * block) == 0:
            continue
        detail = (
            f"The {part} width {width} over {ranks} GPUs is {width / ranks:g}: no whole number of blocks of {block}."
        )
        remedy = "Use a smaller TP" + (f", or {layout}-ep." if part == "expert" else ".")
        is_refinable = geometry.quantization.get("quant_method") == "fp8" and part == "expert"
        if not is_refinable or gcd(block, width // ranks) < FINEST_BLOCK:
            yield check("blocks", "fail", detail, remedy)
        elif settings.version < versions.REFINES_FP8_BLOCKS:
            since = versions.spelled(versions.REFINES_FP8_BLOCKS)
            yield check("blocks", "fail", f"{detail} vLLM can split such blocks only from {since} on.", remedy)
        else:
            yield check("blocks", "warn", f"{detail} vLLM refines them, which leaves only its Triton kernels.", remedy)
        return
    yield check("blocks", "pass", f"Each GPU's share is whole quantization blocks of {block}.")


def _group_size(geometry: Geometry) -> int:
    quantization = geometry.quantization
    groups = quantization.get("config_groups")
    schemes = (
        [group.get("weights") for group in groups.values() if isinstance(group, dict)]
        if isinstance(groups, dict)
        else []
    )
    sizes = [scheme.get("group_size") for scheme in (quantization, *schemes) if isinstance(scheme, dict)]
    return max((each for each in sizes if isinstance(each, int) and 0 < each <= MAX_SIZE), default=0)
