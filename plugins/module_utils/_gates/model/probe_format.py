"""The formats in which vLLM will read a model's config and tokenizer, once its weights are there."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..._spec.options import Options
from ..._weights import model_config

MISTRAL_TOKENIZERS = ("tekken.json", "tokenizer.model.v*")


@dataclass(frozen=True)
class Format:
    config: str
    tokenizer: str

    @classmethod
    def of(cls, folder: Path, serve: Options) -> Format:
        config, tokenizer = (str(serve.get(option, "auto")) for option in ("config-format", "tokenizer-mode"))
        if not _has_mistral_weights(folder, serve):
            return cls(config, tokenizer)
        files = Path(serve.get("tokenizer", folder))
        has_tokenizer = files == folder and any(any(files.glob(pattern)) for pattern in MISTRAL_TOKENIZERS)
        return cls(
            "mistral" if config == "auto" else config, "mistral" if tokenizer == "auto" and has_tokenizer else tokenizer
        )


def _has_mistral_weights(folder: Path, serve: Options) -> bool:
    """vLLM knows that format by the names of the weights. Before the download, the other files must tell."""
    if not (folder / model_config.MISTRAL_FILE).is_file():
        return False
    if any(folder.glob("*.safetensors")):
        return any(folder.glob("consolidated*.safetensors"))
    return serve.get("load-format") == "mistral" or not (folder / model_config.CONFIG_FILE).is_file()
