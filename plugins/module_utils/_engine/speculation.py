"""Speculative decoding needs the config, the engine and the checkpoint to agree. Each is asked on its own."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .. import _safetensors
from .._checks import Check, check
from .._errors import Refusal
from . import model_config
from .model_config import Config

INDEX = "model.safetensors.index.json"
# Kimi-K2.5's, with 208,550 tensors, is a tenth of this.
MAX_INDEX_BYTES = 256 << 20
MTP_MODULE = re.compile(r"(?:^|\.)(?:mtp|mtp_layers|mtp_block|nextn)[._]")
DECODER_LAYER = re.compile(r"(?:language_model\.)?(?:model\.)?(?:language_model\.)?layers\.(\d+)\.")
NO_SPECULATION = "Pivot with speculative=false, or use another method."


def layer_count(config: Config) -> int | None:
    count = model_config.text_part(config).get("num_hidden_layers")
    return count if isinstance(count, int) else None


def is_mtp_tensor(name: str, layers: int | None) -> bool:
    """They are a module of their own, or layers numbered on from the model's last."""
    numbered = DECODER_LAYER.match(name)
    return bool(MTP_MODULE.search(name) or (numbered and layers and int(numbered[1]) >= layers))


def read_index(folder: Path) -> dict[str, str]:
    """For each tensor, its shard. Empty if there is no index."""
    path = folder / INDEX
    if not path.is_file():
        return {}
    if path.stat().st_size > MAX_INDEX_BYTES:
        raise Refusal(f"{path} is larger than {MAX_INDEX_BYTES >> 20} MiB.", model_config.REMEDY)
    try:
        return {name: str(shard) for name, shard in json.loads(path.read_bytes())["weight_map"].items()}
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError) as error:
        raise Refusal(f"{path} has no readable weight_map.", model_config.REMEDY) from error


def answers(folder: Path, config: Config, engine: Mapping[str, Any]) -> dict[str, Any]:
    """None stands for not known. `engine` is what the probe found."""
    names: Iterable[str] = read_index(folder) or [
        name for path in folder.glob("*.safetensors") for name in _safetensors.read(path)[0]
    ]
    layers = layer_count(config)
    mtp = {
        "declared": bool(model_config.mtp_layers(config)),
        "in_engine": engine.get("mtp"),
        "in_checkpoint": any(is_mtp_tensor(name, layers) for name in names) if names else None,
    }
    usable = False if False in mtp.values() else None if None in mtp.values() else True
    return {"mtp": {**mtp, "usable": usable}, "eagle3": {"in_engine": engine.get("eagle3")}}


def judge(asked: Mapping[str, Any], found: Mapping[str, Any], config: Config, draft: Config | None) -> Iterator[Check]:
    """`asked` is speculative-config, and `found` what `answers` gave."""
    method = str(asked.get("method", ""))
    if "mtp" in method:
        # With a draft checkpoint, the layers are there and not in the model's own.
        yield (
            _mtp(found["mtp"])
            if not asked.get("model")
            else check("mtp", "warn", "A separate MTP draft is not checked.")
        )
    elif "eagle3" in (method or str(draft and draft.get("architectures"))).lower():
        yield _eagle3(found["eagle3"]["in_engine"])
        if not asked.get("model"):
            yield check("draft", "fail", "EAGLE3 needs a draft model.", "Name its repository as `model`.")
    if draft:
        yield _draft(method, model_config.text_part(config), model_config.text_part(draft))


def _mtp(found: Mapping[str, Any]) -> Check:
    wording = {
        "declared": ("the config declares no MTP", "the config declares it"),
        "in_engine": ("the engine has no MTP drafter for this model", "the engine has a drafter"),
        "in_checkpoint": ("the checkpoint has no MTP weights", "the checkpoint has the weights"),
    }
    if lacks := [no for name, (no, _question) in wording.items() if found[name] is False]:
        return check("mtp", "fail", f"MTP is asked for, but {' and '.join(lacks)}.", NO_SPECULATION)
    if unknown := [question for name, (_no, question) in wording.items() if found[name] is None]:
        return check("mtp", "warn", f"It is not known whether {' or '.join(unknown)}.", "Watch the acceptance length.")
    return check("mtp", "pass", "The config declares MTP, the engine has a drafter, and the checkpoint its weights.")


def _eagle3(in_engine: bool | None) -> Check:
    if in_engine is None:
        return check("eagle3", "warn", "It is not known whether the engine's class for this model supports EAGLE3.")
    if in_engine:
        return check("eagle3", "pass", "The engine's class for this model has the EAGLE3 interface.")
    return check("eagle3", "fail", "This engine does not support EAGLE3 for this model.", "Use a newer engine.")


def _draft(method: str, target: Config, draft: Config) -> Check:
    remedy = "Name the draft that was trained for this model."
    architectures = str(draft.get("architectures"))
    if method == "eagle3" and "eagle3" not in architectures.lower() and "draft_vocab_size" not in draft:
        return check("draft", "fail", f"The draft is a {architectures}, and no EAGLE3 head.", remedy)
    pairs = {"vocab_size": (draft.get("vocab_size"), target.get("vocab_size"))}
    if "eagle" in (method or architectures).lower():  # such a head reads the model's hidden states
        pairs["hidden_size"] = (draft.get("target_hidden_size") or draft.get("hidden_size"), target.get("hidden_size"))
    for name, (its, wanted) in pairs.items():
        if its is None or wanted is None:
            return check("draft", "warn", f"The draft's {name} cannot be compared with the model's.")
        if its != wanted:
            return check("draft", "fail", f"The draft's {name} is {its}, and the model's {wanted}.", remedy)
    return check("draft", "pass", f"The draft has the model's {' and '.join(pairs)}.")
