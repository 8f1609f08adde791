"""The probe's questions about the serve options and the environment."""

from __future__ import annotations

import argparse
import contextlib
import importlib
import io
import os
from unittest import mock

from .._checks import Check, check
from .._errors import Refusal, suggestion
from . import options as serve_options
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
