"""Which files and tensors of a snapshot vLLM would load. It follows vLLM's model_loader/default_loader.py."""

from __future__ import annotations

import contextlib
import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ..._base.errors import Refusal
from ..._spec import options
from .. import model_config
from ..model_config import Config

SAFETENSORS, CONSOLIDATED = "*.safetensors", "consolidated*.safetensors"
# For each load-format, the index that narrows its safetensors, and its patterns. The first that matches is loaded.
FORMATS: dict[str, tuple[str | None, tuple[str, ...]]] = {
    "hf": (model_config.INDEX, (SAFETENSORS, "*.bin", "*.pt")),
    "mistral": ("consolidated.safetensors.index.json", (CONSOLIDATED,)),
    "npcache": (None, ("*.bin", "*.pt")),
    "pt": (None, ("*.pt",)),
    "runai_streamer": (None, (SAFETENSORS,)),
    "dummy": (None, ()),
}
TRAINING_STATE = ("training_args.bin", "optimizer.bin", "optimizer.pt", "scheduler.pt", "scaler.pt")
# Read whenever they are there.
SETTINGS = (
    "added_tokens.json",
    "chat_template.jinja",
    "chat_template.json",
    "config.json",
    "generation_config.json",
    "hf_quant_config.json",
    "preprocessor_config.json",
    "processor_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
)

# A config leaves out what is its class's default.
TIED_BY_DEFAULT = re.compile(r"(pali)?gemma.*|cohere2?|gpt2|gpt_bigcode|starcoder2|bloom|opt|falcon|whisper")
OUTPUT_EMBEDDING = re.compile(r"(?:^|\.)(?:lm_head|embed_out)\.weight$|^(?:output|proj_out)\.weight$")
COMPUTED = re.compile(r"(?:^|\.)(?:rotary_emb\.(?:inv_freq|cos_cached|sin_cached)|position_ids)$")
MEDIA_TOWER = re.compile(
    r"(?:^|\.)(?:visual|vision_tower|vision_model|audio_tower|multi_modal_projector|mm_projector)\."
)


@dataclass(frozen=True)
class Loader:
    serve: Mapping[str, Any] = field(default_factory=dict)
    is_draft: bool = False

    @property
    def asked_format(self) -> str:
        return str(self.serve.get("load-format", "auto"))

    def sources(self, names: Collection[str]) -> list[str]:
        """Of a folder with these files: the index that names the weights, or else the files that hold them."""
        index, patterns = FORMATS.get(self._format(names), (model_config.INDEX, (SAFETENSORS,)))
        if index and index in names:
            return [index]
        visible = [name for name in names if "/" not in name and name[0] != "." and not name.endswith(TRAINING_STATE)]
        found = (sorted(name for name in visible if fnmatchcase(name, pattern)) for pattern in patterns)
        return next(filter(None, found), [])

    def strays(self, present: Collection[str], known: Collection[str]) -> list[str]:
        read = {*self.sources(present), *self.turning_to_mistral(present), *set(SETTINGS).intersection(present)}
        return sorted(read.difference(known))

    def turning_to_mistral(self, names: Iterable[str]) -> list[str]:
        """One such file, in any subfolder, makes vLLM choose Mistral's format."""
        if self.asked_format != "auto":
            return []
        return [name for name in names if fnmatchcase(posixpath.basename(name), CONSOLIDATED)]

    def needed(self, tensors: Iterable[str], folder: Path) -> list[str]:
        config: Config = {}
        with contextlib.suppress(Refusal):  # a config that cannot be read excuses nothing
            config = model_config.overridden(model_config.read(folder), {} if self.is_draft else self.serve)
        unused = [COMPUTED]
        unused += [OUTPUT_EMBEDDING] if _is_tied(config) else []
        unused += [MEDIA_TOWER] if options.is_on(self.serve.get("language-model-only")) else []
        layers, skips_mtp = model_config.layer_count(config), self._skips_mtp()
        return sorted(
            name
            for name in tensors
            if not any(pattern.search(name) for pattern in unused)
            and not (skips_mtp and model_config.is_mtp_tensor(name, layers))
        )

    def _format(self, names: Collection[str]) -> str:
        if self.asked_format != "auto":
            return self.asked_format
        return "mistral" if self.turning_to_mistral(names) else "hf"

    def _skips_mtp(self) -> bool:
        asked = options.as_mapping("speculative-config", self.serve.get("speculative-config"))
        method = str(asked.get("method") or self.serve.get("spec-method") or "")
        if self.is_draft:  # any other kind of draft consists of such layers
            return method == "draft_model"
        if asked.get("model") or self.serve.get("spec-model") or method in options.LOOKUP_METHODS:
            return True
        # With no checkpoint of its own, a drafter comes from the model's.
        return not (asked or method or self.serve.get("spec-tokens"))


def files_in(folder: Path) -> set[str]:
    return {str(path.relative_to(folder)) for path in folder.rglob("*")}


def _is_tied(config: Config) -> bool:
    """As in vLLM, the outer config wins over its text_config."""
    for part in (config, model_config.text_part(config)):
        if part.get("tie_word_embeddings") is not None:
            return bool(part["tie_word_embeddings"])
    return TIED_BY_DEFAULT.fullmatch(str(config.get("model_type"))) is not None
