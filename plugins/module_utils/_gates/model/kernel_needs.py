"""Which of a release's kernels are not ready to run as vLLM ships them, as read in vLLM 0.36.0 and its wheel."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..._spec import options
from ..._weights import model_config
from ..._weights.model_config import Config

# The generations for which FlashAttention has a binary: version 2 for the first, 3 and 4 for the others.
HAS_FLASH_ATTENTION = (8, 9, 10)
INTEGER_METHODS = ("awq", "awq_marlin", "gptq", "gptq_marlin", "auto-round", "moe_wna16")
DRAFTS_WITHOUT_A_MODEL = ("ngram", "suffix")


class Need(NamedTuple):
    kernel: str
    way_round: str = ""  # an option that chooses another kernel


@dataclass(frozen=True)
class Needs:
    """These read the config itself, so they also hold for a family that the fit does not know."""

    config: Config
    serve: options.Options
    env: Mapping[str, str]
    generation: int  # the capability's major version
    takes_media: bool = False

    def shipped_as_ptx(self) -> list[Need]:
        """The driver has to compile these, which it can only if it is as new as the engine's CUDA."""
        found = self._flash_attention() if self.generation > max(HAS_FLASH_ATTENTION) else []
        if self.generation > 8 and "marlin" in self._backends:
            found.append(Need("Marlin, which the options ask for"))
        elif self.generation >= 10 and self._defaults_to_marlin():
            found.append(Need("Marlin, for its quantized weights"))
        return found

    def compiled_at_start(self) -> list[str]:
        """No package has these prebuilt."""
        text = model_config.text_part(self.config)
        sparse = text.get("sparse_attention_config")
        has_blocks = isinstance(sparse, dict) and sparse.get("use_sparse_attention")
        needs = {
            "DeepGEMM for its sparse attention": text.get("index_topk") or text.get("dsa_config"),
            "its block-sparse attention": has_blocks and self.generation == 10,
            "DeepGEMM, which the options ask for": any("deep_gemm" in each for each in self._backends),
        }
        return [name for name, holds in needs.items() if holds]

    @property
    def asks_for_flashinfer(self) -> bool:
        return any(each.startswith("flashinfer") for each in [*self._backends, self._attention or ""])

    def _flash_attention(self) -> list[Need]:
        speculation = self._mapping("speculative-config")
        has_draft = speculation and not str(speculation.get("method")).startswith(DRAFTS_WITHOUT_A_MODEL)
        has_encoder = self.takes_media and not options.is_on(self.serve.get("language-model-only"))
        found = []
        if model_config.text_part(self.config).get("kv_lora_rank"):
            found.append(Need("FlashAttention 2, for its prefill"))
        elif _is_flash_attention(self._attention):
            found.append(Need("FlashAttention 2", "attention-backend: FLASHINFER"))
        if has_draft and _is_flash_attention(speculation.get("attention_backend")):
            found.append(Need("FlashAttention 2, for its draft", "speculative-config.attention_backend: TRITON_ATTN"))
        if has_encoder and _is_flash_attention(self.serve.get("mm-encoder-attn-backend")):
            found.append(Need("FlashAttention 2, for its encoder", "mm-encoder-attn-backend: TORCH_SDPA"))
        return found

    def _defaults_to_marlin(self) -> bool:
        if set(self._backends) - {"auto"}:
            return False
        quantization = model_config.quantization(self.config)
        method = str(self.serve.get("quantization") or quantization.get("quant_method")).lower()
        if method == "mxfp4":
            return self.generation > 10
        is_packed = method == "compressed-tensors" and quantization.get("format", "pack-quantized") == "pack-quantized"
        has_another = self.generation == 10 and self.env.get("VLLM_USE_FLASHINFER_MOE_INT4") == "1"
        return method in INTEGER_METHODS or (is_packed and not has_another)

    @property
    def _attention(self) -> str | None:
        chosen = self.serve.get("attention-backend") or self._mapping("attention-config").get("backend")
        return str(chosen).lower() if chosen else None

    @property
    def _backends(self) -> list[str]:
        """Those that the options name for the experts and for the linear layers."""
        kernels = self._mapping("kernel-config")
        named = (self.serve.get(f"{part}-backend") or kernels.get(f"{part}_backend") for part in ("moe", "linear"))
        return [str(each).lower().replace("-", "_") for each in named if each]

    def _mapping(self, name: str) -> dict[str, Any]:
        return options.as_mapping(name, self.serve.get(name))


def _is_flash_attention(backend: Any) -> bool:
    """It is vLLM's first choice."""
    return not backend or str(backend).lower().startswith(("auto", "flash_attn"))
