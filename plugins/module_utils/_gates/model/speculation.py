"""Speculative decoding needs the config, the engine and the checkpoint to agree. Each is asked on its own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..._base.checks import Check, check
from ..._weights import model_config, safetensors
from ..._weights.model_config import Config

NO_SPECULATION = "Pivot with speculative=false, or use another method."


def read_index(folder: Path) -> dict[str, str]:
    """For each tensor, its shard. Empty if there is no index."""
    path = folder / model_config.INDEX
    return safetensors.read_index(path) if path.is_file() else {}


def answers(folder: Path, config: Config, engine: Mapping[str, Any]) -> dict[str, Any]:
    """None stands for not known. `engine` is what the probe found."""
    headers = (safetensors.read(path)[0] for path in folder.glob("*.safetensors"))
    names: Iterable[str] = read_index(folder) or [name for each in safetensors.together(headers) for name in each]
    layers = model_config.layer_count(config)
    mtp = {
        "declared": bool(model_config.mtp_layers(config)),
        "in_engine": engine.get("mtp"),
        "in_checkpoint": any(model_config.is_mtp_tensor(name, layers) for name in names) if names else None,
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
