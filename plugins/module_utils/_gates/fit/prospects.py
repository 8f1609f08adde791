"""Whether a model can speculate, as far as its config and its tensors' names show. Only an engine knows the rest."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._base.checks import Check, check
from ..._weights import model_config
from ..model import speculation
from .checkpoint import Checkpoint

LATER = "A pivot or a stage asks the engine, before the download."


def sentences(model: Checkpoint, has_draft: bool) -> list[str]:
    mtp = {
        (False, False): "MTP: no. The config declares none.",
        (False, True): "MTP: no. The checkpoint has its weights, and the config declares none.",
        (False, None): "MTP: no. The config declares none.",
        (True, False): "MTP: no. It is declared in the config, and has no weights in the checkpoint.",
        (
            True,
            True,
        ): "MTP: it is declared, and has weights. Whether the engine has a drafter is not known without an engine.",
        (True, None): "MTP: it is declared. Whether it has weights is not known, since the checkpoint was not read.",
    }[bool(model_config.mtp_layers(model.config)), model.has_mtp_weights]
    draft = (
        "it has a draft"
        if has_draft
        else "it needs a draft model, named as `model` in the profile's speculative section"
    )
    return [
        mtp if model.config else "MTP: not known, since the model has no config.",
        f"EAGLE3: {draft}. Whether the engine supports it for this model is not known without an engine.",
        "ngram and suffix: they need nothing of the model, and gain only on text that repeats.",
    ]


def checks(asked: Mapping[str, Any], model: Checkpoint, draft: Checkpoint | None) -> Iterator[Check]:
    """The model gate's own verdicts on `asked`, the speculative-config, with every question to the engine left open."""
    declared = bool(model_config.mtp_layers(model.config)) if model.config else None
    found = {
        "mtp": {"declared": declared, "in_engine": None, "in_checkpoint": model.has_mtp_weights},
        "eagle3": {"in_engine": None},
    }
    for each in speculation.judge(asked, found, model.config, draft.config if draft else None):
        yield check(each["name"], "skipped", each["detail"], LATER) if each["status"] == "warn" else each
