"""The probe's questions about the serve options and the environment."""

from __future__ import annotations

import argparse
import contextlib
import importlib
import io
import os
from unittest import mock

from ..._base.checks import Check, check
from ..._base.errors import Refusal, suggestion
from ..._spec import options as serve_options
from . import media
from .probe_base import Question, vllm


class OptionQuestions:
    def __init__(self, question: Question) -> None:
        self.model, self.serve, self.env, self.found = question.model, question.serve, question.env, question.found

    def parsers(self) -> Check:
        registries = {
            "tool-call-parser": ("tool_parsers", "ToolParserManager", "tool-parser-plugin"),
            "reasoning-parser": ("reasoning", "ReasoningParserManager", "reasoning-parser-plugin"),
        }
        for option, (module, manager, plugin) in registries.items():
            if (file := str(self.serve.get(plugin, ""))).endswith(".py") and not os.path.isfile(file):
                remedy = "Put it on the host, where the service's account can read it, and give its absolute path."
                raise Refusal(f"The {plugin} {file} cannot be found.", remedy)
            if option not in self.serve:
                continue
            name, known = str(self.serve[option]), vllm(module, manager).list_registered()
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
        parser = vllm("utils.argparse_utils", "FlexibleArgumentParser")(prog="vllm")
        command = vllm("entrypoints.cli.serve", "ServeSubcommand")()
        shapes = shapes_of(command.subparser_init(parser.add_subparsers(dest="subparser")))
        self.found["limits_media"] = media.DOMAINS in shapes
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
        self.found["argv"] = argv
        return check("options", "pass", f"The engine's parser accepts all {len(self.serve)}.")

    def environment(self) -> Check:
        given = {name: value for name, value in self.env.items() if name.startswith("VLLM_")}
        known = vllm("envs", "environment_variables")
        # Newer engines refuse some of the variables that they have dropped.
        platform = importlib.import_module("vllm.platforms").current_platform
        if given and callable(validate := getattr(platform, "validate_environ", None)):
            try:
                with mock.patch.dict(os.environ, given):
                    validate(False)
            except ValueError as error:
                raise Refusal(f"The engine refuses the environment: {error}", "Correct the profile's env.") from error
        if unknown := [name for name in given if name not in known]:
            said = " ".join(f"The engine has no variable {name}.{suggestion(name, known)}" for name in unknown)
            is_strict = serve_options.is_on(self.serve.get("fail-on-environ-validation"))
            return check("environment", "fail" if is_strict else "warn", said, "Take it out of the profile's env.")
        return check("environment", "pass", f"The engine knows all {len(given)} VLLM_ variables.")


def shapes_of(parser: argparse.ArgumentParser) -> dict[str, serve_options.Shape]:
    # An action's own list lacks the flags that vLLM takes and hides from its help, such as --no-enable-prefix-caching.
    actions = {flag[2:]: action for flag, action in parser._option_string_actions.items() if flag.startswith("--")}
    shapes: dict[str, serve_options.Shape] = {}
    for name, action in actions.items():
        if action.nargs == 0:
            twin = name[3:] if name.startswith("no-") else f"no-{name}"
            shapes[name] = "toggle" if actions.get(twin) is action else "switch"
        elif action.nargs in ("+", "*"):
            shapes[name] = "many"
        else:
            shapes[name] = "repeated" if isinstance(action, argparse._AppendAction) else "one"
    return shapes
