"""The probe's questions about the model."""

from __future__ import annotations

import contextlib
import copy
import importlib
import inspect
import json
import re
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..._base.checks import Check, check
from ..._base.errors import Refusal, suggestion
from ..._spec import options
from ..._spec.workload import Workload
from ..._weights import model_config
from .probe_base import NEWER, Question, reason, vllm
from .probe_format import Format

REGISTRY = "model_executor.models.registry"
# vLLM may write the prompts of these itself, whether or not it lists a renderer for them.
RENDERED_FAMILIES = ("gpt_oss", "deepseek_v32", "deepseek_v4", "mistral")


class ModelQuestions:
    def __init__(self, question: Question) -> None:
        self.folder, self.serve, self.found = question.model, question.serve, question.found
        self.written = model_config.overridden(model_config.read(Path(self.folder)), self.serve)
        self.format = Format.of(Path(self.folder), self.serve)
        self.is_trusted = question.runs_code
        self.native: str | None = None
        self.loaded: dict[str, Any] = {}

    def architecture(self) -> Check:
        registry = vllm(REGISTRY, "ModelRegistry")
        supported = set(registry.get_supported_archs())
        # Mistral's file names none: the engine chooses one by what the file describes.
        named = self._config().architectures if self.format.config == "mistral" else self.written.get("architectures")
        names = [str(name) for name in named or []]
        self.native = next((name for name in names if name in supported), None)
        if self.native:
            is_delegated = "transformers" in getattr(registry.models[self.native], "module_name", "")
            how = "registered, to run through the Transformers backend" if is_delegated else "native to the engine"
            return check("architecture", "pass", f"{self.native} is {how}.")
        listed = ", ".join(names) or "(none named)"
        for name in names:
            if last := getattr(importlib.import_module(f"vllm.{REGISTRY}"), "_PREVIOUSLY_SUPPORTED_MODELS", {}).get(
                name
            ):
                raise Refusal(f"vLLM supported {name} only until {last}.", f"Use engine={last}.")
        transformers = importlib.import_module("transformers")
        has_own_code = self.is_trusted and "AutoModel" in self.written.get("auto_map", {})
        if has_own_code or any(hasattr(transformers, name) for name in names):
            return check(
                "architecture",
                "warn",
                f"{listed} is not registered, and may run through the Transformers backend.",
                NEWER,
            )
        self.found.update(mtp=False, eagle3=False)
        raise Refusal(f"The engine does not know the architecture {listed}.", NEWER)

    def takes_media(self) -> bool:
        if self.native in vllm(REGISTRY, "_MULTIMODAL_MODELS"):
            return True
        model_class = vllm(REGISTRY, "ModelRegistry").models[self.native].load_model_cls()
        return bool(getattr(model_class, "supports_multimodal", False))

    def workload(self) -> Check:
        registry = vllm(REGISTRY, "ModelRegistry")
        if self.native:
            # The registry would otherwise import the class once more, in a process of its own.
            registry.register_model(self.native, registry.models[self.native].load_model_cls())
        given = {name: self.serve[name] for name in ("runner", "convert") if name in self.serve}
        overrides = options.as_mapping("hf-overrides", self.serve.get("hf-overrides"))
        model = vllm("config", "ModelConfig")(
            model=self.folder,
            trust_remote_code=self.is_trusted,
            hf_overrides=overrides,
            config_format=self.format.config,
            **given,
        )
        if model.runner_type == "pooling":
            is_classifier = model.convert_type == "classify" or "ForSequenceClassification" in model.architecture
            if is_classifier and model.hf_config.num_labels != 1:
                raise Refusal("The model classifies, and no gate can judge that.", "A reranker must have one label.")
            found = Workload.SCORE if is_classifier else Workload.EMBED
        else:
            found = Workload.TRANSCRIBE if model._model_info.supports_transcription_only else Workload.GENERATE
        self.found["workload"] = found.value
        return check("workload", "pass", f"The engine will have it {found.value}.")

    def config(self) -> Check:
        return check("config", "pass", f"Loads as {type(self._config()).__name__}.")

    def _config(self) -> Any:
        load = vllm("transformers_utils.config", "get_config")
        return self._load("config", load, self.folder, config_format=self.format.config)

    def tokenizer(self) -> Check:
        folder = self.serve.get("tokenizer", self.folder)
        load = vllm("tokenizers", "get_tokenizer")
        tokenizer = self._load("tokenizer", load, folder, tokenizer_mode=self.format.tokenizer)
        # Some releases of transformers renumber added tokens, which scrambles tool calls.
        settings = Path(folder, "tokenizer_config.json")
        is_read = settings.is_file() and self.format.tokenizer != "mistral"
        added = json.loads(settings.read_bytes()).get("added_tokens_decoder", {}) if is_read else {}
        for number, token in added.items():
            if (given := tokenizer.convert_tokens_to_ids(token["content"])) != int(number) and (
                tokenizer.convert_ids_to_tokens(int(number)) != token["content"]
            ):
                cause = f"This engine's transformers gives {token['content']!r} the id {given}, and the model {number}."
                raise Refusal(cause, "Pin another release of transformers in the profile.")
        return check("tokenizer", "pass", f"Loads as {type(tokenizer).__name__}.")

    def _load(self, what: str, load: Callable[..., Any], folder: str, **how: str) -> Any:
        if what in self.loaded:
            return self.loaded[what]
        # A call that has changed says nothing about the model, and so must not count as its refusal.
        inspect.signature(load).bind(folder, trust_remote_code=self.is_trusted, **how)
        try:
            self.loaded[what] = load(folder, trust_remote_code=self.is_trusted, **how)
        except Exception as error:
            remedy = "Set trust-remote-code if you trust the repository." if "remote_code" in str(error) else NEWER
            raise Refusal(f"The model's {what} does not load. {reason(error)}", remedy) from error
        return self.loaded[what]

    def chat_template(self) -> Check:
        if self.found.get("workload", "generate") != "generate":
            return check("chat_template", "pass", "It needs none.")
        if self.serve.get("chat-template"):
            return check("chat_template", "pass", "It is given under serve.")
        if "tokenizer" not in self.loaded:
            return check("chat_template", "skipped", "There is no tokenizer to ask.")
        tokenizer, renderers = self.loaded["tokenizer"], _own_renderers()
        if self.format.tokenizer in renderers:
            return check("chat_template", "pass", f"The engine writes the prompts itself, as {self.format.tokenizer}.")
        if getattr(tokenizer, "chat_template", None) or Path(self.folder, "chat_template.json").is_file():
            return check("chat_template", "pass", "The model has one.")
        model_type = self.written.get("model_type")
        fallback = vllm("transformers_utils.chat_templates", "get_chat_template_fallback_path")(model_type, self.folder)
        remedy = "Use the instruction-tuned model, or set chat-template."
        if fallback or "tokenizer-mode" in self.serve or str(model_type).startswith((*RENDERED_FAMILIES, *renderers)):
            return check("chat_template", "warn", "The model has none, so the engine must bring its own.", remedy)
        self.found["workload"] = Workload.COMPLETE.value
        return check("chat_template", "warn", "The model has none, so it serves completions and no chat.", remedy)

    def quantization(self) -> Check:
        stored = model_config.quantization(self.written)
        asked = self.serve.get("quantization")
        if not stored and not asked:
            return check("quantization", "pass", "The weights are not quantized.")
        method = str(stored.get("quant_method") or ("modelopt" if stored else asked)).lower()
        known = list(vllm("model_executor.layers.quantization", "QUANTIZATION_METHODS"))
        algorithm = str(stored.get("quant_algo", "")).upper()
        if method == "modelopt":
            kinds = {"FP4": "modelopt_fp4", "MXFP8": "modelopt_mxfp8", "MIXED": "modelopt_mixed"}
            method = next((name for piece, name in kinds.items() if piece in algorithm), method)
        for name in filter(None, (asked, method)):
            if name not in known:
                raise Refusal(f"The engine has no quantization method '{name}'.{suggestion(name, known)}", NEWER)
        with contextlib.suppress(Exception):  # it imports every method's kernels
            floor = vllm("model_executor.layers.quantization", "get_quantization_config")(method).get_min_capability()
            self.found["min_capability"] = floor
        if asked and asked != method:
            detail = f"The checkpoint's method is {method}, and serve asks for {asked}."
            return check(
                "quantization", "warn", detail, "Leave the option out, unless the engine converts between them."
            )
        return check("quantization", "pass", f"The engine has {method}.")

    def speculation(self) -> Check:
        """Only gathers the engine's part of the answers."""
        if not self.native:
            return check("speculation", "skipped", "It can be asked only of a model in the engine's registry.")
        if "config" not in self.loaded:  # its plain keys say enough
            self.loaded["config"] = importlib.import_module("transformers").PretrainedConfig(**self.written)
        registry, problems = vllm(REGISTRY, "ModelRegistry"), []
        for method, find in {"mtp": self._has_mtp_drafter, "eagle3": self._has_eagle3}.items():
            try:
                self.found[method] = find(registry)
            except Exception as error:
                problems.append(f"{method} ({reason(error)})")
        if problems:
            return check("speculation", "warn", f"This engine could not be asked about {' or '.join(problems)}.")
        methods = [name.upper() for name in ("mtp", "eagle3") if self.found[name]]
        return check(
            "speculation", "pass", f"The engine has code for {' and '.join(methods) or 'neither MTP nor EAGLE3'}."
        )

    def _has_mtp_drafter(self, registry: Any) -> bool:
        draft = vllm("config.speculative", "SpeculativeConfig").hf_config_override(copy.deepcopy(self.loaded["config"]))
        is_mtp = draft.model_type in typing.get_args(vllm("config.speculative", "MTPModelTypes"))
        # The override maps DeepSeek V4.1 as well, and the engine then refuses it.
        is_refused = self.written.get("model_type") == "deepseek_v41"
        return is_mtp and not is_refused and draft.architectures[0] in registry.get_supported_archs()

    def _has_eagle3(self, registry: Any) -> bool:
        # Older engines also keep a list of model types, as a local variable.
        source = inspect.getsource(importlib.import_module("vllm.config.speculative"))
        if listed := re.search(r"(?:eagle3_target|aux_hidden_states)_supported = \[(.*?)\]", source, re.DOTALL):
            model_type = self.loaded["config"].get_text_config().model_type
            if not any(name in model_type for name in re.findall(r'"(\w+)"', listed[1])):
                return False
        model_class = registry.models[self.native].load_model_cls()
        return bool(vllm("model_executor.models.interfaces", "supports_eagle3")(model_class))


def _own_renderers() -> list[str]:
    """The tokenizer modes in which the engine needs no chat template. An older engine has no such list."""
    with contextlib.suppress(ImportError, AttributeError):
        return [
            mode for mode, (module, _name) in vllm("renderers.registry", "_VLLM_RENDERERS").items() if module != "hf"
        ]
    return []
