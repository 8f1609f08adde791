"""Questions that only the engine can answer. This runs in the engine's own Python, from a bundle.

vLLM's internals move between builds. A question that breaks on them gives `warn`, and only the engine's own
"no" gives `fail`.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib
import io
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._checks import Check, check
from .._errors import Refusal, suggestion
from . import options as serve_options

NEWER = "Use a newer engine, such as engine=nightly."


def _vllm(module: str, name: str) -> Any:
    return getattr(importlib.import_module(f"vllm.{module}"), name)


def _reason(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error).strip()[:400]}"


class Probe:
    def __init__(self, model: str, serve: serve_options.Options) -> None:
        self.model = model
        self.serve = serve
        self.trusted = serve_options.is_on(serve.get("trust-remote-code"))
        self.argv: list[str] | None = None

    def run(self) -> list[Check]:
        try:
            version = importlib.import_module("vllm").__version__
        except Exception as error:
            return [check("engine", "fail", f"vLLM cannot be imported. {_reason(error)}", "Install another build.")]
        questions: list[Callable[[], Check]] = [
            self.architecture,
            self.config,
            self.tokenizer,
            self.parsers,
            self.options,
        ]
        with contextlib.suppress(Exception):
            self._assume_cpu()
        return [check("engine", "pass", f"vLLM {version}"), *map(self._ask, questions)]

    @staticmethod
    def _assume_cpu() -> None:
        """With the GPUs hidden, a CUDA build may find no platform, and its parser needs one for its defaults."""
        platforms: Any = importlib.import_module("vllm.platforms")
        if platforms.current_platform.is_unspecified():
            platforms.current_platform = _vllm("platforms.cpu", "CpuPlatform")()

    @staticmethod
    def _ask(question: Callable[[], Check]) -> Check:
        try:
            return question()
        except Refusal as refusal:
            return check(question.__name__, "fail", refusal.cause, refusal.remedy)
        except Exception as error:
            remedy = "The start and the smoke gate will still judge it."
            return check(question.__name__, "warn", f"This engine could not be asked ({_reason(error)}).", remedy)

    def architecture(self) -> Check:
        supported = set(_vllm("model_executor.models.registry", "ModelRegistry").get_supported_archs())
        config = json.loads(Path(self.model, "config.json").read_bytes())
        overrides = serve_options.as_mapping("hf-overrides", self.serve.get("hf-overrides"))
        names = overrides.get("architectures") or config.get("architectures") or []
        if native := [name for name in names if name in supported]:
            return check("architecture", "pass", f"{native[0]} is in the engine's registry.")
        transformers = importlib.import_module("transformers")
        remote = self.trusted and "AutoModel" in config.get("auto_map", {})
        if remote or any(hasattr(transformers, name) for name in names):
            return check("architecture", "warn", f"{names} can only run through the Transformers backend.", NEWER)
        raise Refusal(f"The engine does not know the architecture {', '.join(names) or '(none named)'}.", NEWER)

    def config(self) -> Check:
        load = _vllm("transformers_utils.config", "get_config")
        return check("config", "pass", f"Loads as {self._load('config', load, self.model)}.")

    def tokenizer(self) -> Check:
        load = _vllm("tokenizers", "get_tokenizer")
        return check(
            "tokenizer", "pass", f"Loads as {self._load('tokenizer', load, self.serve.get('tokenizer', self.model))}."
        )

    def _load(self, what: str, load: Callable[..., Any], folder: str) -> str:
        try:
            return type(load(folder, trust_remote_code=self.trusted)).__name__
        except TypeError:
            raise  # the call changed, which says nothing about the model
        except Exception as error:
            remedy = "Set trust-remote-code if you trust the repository." if "remote_code" in str(error) else NEWER
            raise Refusal(f"The model's {what} does not load. {_reason(error)}", remedy) from error

    def parsers(self) -> Check:
        registries = {
            "tool-call-parser": ("tool_parsers", "ToolParserManager", "tool-parser-plugin"),
            "reasoning-parser": ("reasoning", "ReasoningParserManager", "reasoning-parser-plugin"),
        }
        for option, (module, manager, plugin) in registries.items():
            if option not in self.serve:
                continue
            name, known = str(self.serve[option]), _vllm(module, manager).list_registered()
            if name not in known and plugin in self.serve:
                return check(
                    "parsers", "warn", f"{name} is not built in, and the plugin was not loaded to look for it."
                )
            if name not in known:
                cause = f"The engine has no {option} '{name}'.{suggestion(name, known)}"
                raise Refusal(cause, f"It has: {', '.join(sorted(known))}.")
        named = [f"{option} {self.serve[option]}" for option in registries if option in self.serve]
        return check("parsers", "pass", f"Registered: {', '.join(named)}." if named else "None is asked for.")

    def options(self) -> Check:
        # Nested as in the `vllm` command: a flat parser reads some values differently.
        parser = _vllm("utils.argparse_utils", "FlexibleArgumentParser")(prog="vllm")
        command = _vllm("entrypoints.cli.serve", "ServeSubcommand")()
        shapes = _shapes(command.subparser_init(parser.add_subparsers(dest="subparser")))
        if unknown := [name for name in self.serve if name not in shapes]:
            cause = " ".join(f"`vllm serve` has no option '{name}'.{suggestion(name, shapes)}" for name in unknown)
            raise Refusal(cause, "Correct the profile, or use an engine that has it.")
        argv = serve_options.to_argv(self.serve, shapes)
        complaint = io.StringIO()
        try:
            with contextlib.redirect_stderr(complaint):
                command.validate(parser.parse_args(["serve", self.model, *argv]))
        except (SystemExit, ValueError, TypeError, KeyError) as error:
            said = complaint.getvalue().rpartition("error: ")[2].strip() or str(error)
            raise Refusal(f"`vllm serve` refuses the options: {said[:600]}", "Correct the profile.") from error
        self.argv = argv
        return check("options", "pass", f"The engine's parser accepts all {len(self.serve)}.")


def _shapes(parser: argparse.ArgumentParser) -> dict[str, serve_options.Shape]:
    shapes: dict[str, serve_options.Shape] = {}
    for action in parser._actions:
        shape: serve_options.Shape = "one"
        if action.nargs == 0:
            shape = "toggle" if any(flag.startswith("--no-") for flag in action.option_strings[1:]) else "switch"
        elif action.nargs in ("+", "*"):
            shape = "many"
        elif isinstance(action, argparse._AppendAction):
            shape = "repeated"
        shapes.update({flag[2:]: shape for flag in action.option_strings if flag.startswith("--")})
    return shapes


def main() -> None:
    """Reads the question from one file and writes the answer to another, since vLLM logs to the console."""
    question, answer = map(Path, sys.argv[1:3])
    probe = Probe(**json.loads(question.read_bytes()))
    checks = probe.run()
    answer.write_text(json.dumps({"checks": checks, "argv": probe.argv}))
