"""The `code` check: the model writes a primality test, and it is run."""

from __future__ import annotations

import ast
import contextlib
import re
import textwrap
from collections.abc import Iterator
from itertools import islice

from ..._base import bounded
from ..._base.checks import Check, check
from ..._base.errors import Refusal
from . import sandbox
from .chat import BROKEN, Chat
from .reply import extract

QUESTION = "Write a Python function that checks if a number is prime. Be concise."
PRIMES = (2, 3, 5, 7, 11, 13, 29, 97, 7919)
NOT_PRIMES = (0, 1, 4, 6, 9, 15, 25, 49, 91, 121, 169, 561, 7921)
# Some 16,000 tokens, where the question asks for a few lines.
MAX_CHARACTERS = 65536

# The expected answers stay outside the sandbox. To refuse 0 and 1 with a ValueError is no mistake.
HARNESS = """
import json
scope, answers = dict(__name__="reply"), dict()
for statement in {statements!r}:
    try:
        exec(statement, scope)
    except BaseException:
        pass
def accepts(function, n):
    try:
        return function(n)
    except ValueError:
        if n > 1:
            raise
for name in {names!r}:
    try:
        answers[name] = [n for n in {numbers!r} if accepts(eval(name, scope), n)]
    except BaseException as error:
        answers[name] = repr(error)
print()
print(json.dumps(answers))
"""


def run(chat: Chat) -> Check:
    return judge(chat.ask(QUESTION).answer)


def judge(reply: str) -> Check:
    """Passes if any function in the reply is right: models also offer variants, helpers and examples."""
    if len(reply) > MAX_CHARACTERS:
        raise Refusal(f"The answer has more than {MAX_CHARACTERS:,} characters: {extract(reply)}.", BROKEN)
    mistakes = []
    for statements, names in islice(_programs(reply), 4):
        harness = HARNESS.format(statements=statements, names=names, numbers=sorted(PRIMES + NOT_PRIMES))
        for name, answer in _answers(sandbox.run(harness), names).items():
            if answer == list(PRIMES):
                return check("code", "pass", f"{name}() is right for {len(PRIMES + NOT_PRIMES)} numbers.")
            mistakes.append(f"{name}() {_mistake(answer)}")
    raise Refusal(f"{mistakes[0] if mistakes else 'The reply has no Python function'}: {extract(reply)}.", BROKEN)


def _answers(printed: str, names: list[str]) -> dict[str, object]:
    try:
        answers = bounded.parse_json("The output", printed.splitlines()[-1])
        return {name: answers[name] for name in names}
    except (LookupError, ValueError, TypeError):
        return {names[0]: None}


def _mistake(answer: object) -> str:
    if isinstance(answer, list):
        return f"is wrong for {[n for n in sorted(PRIMES + NOT_PRIMES) if (n in answer) != (n in PRIMES)]}"
    return f"raises {str(answer)[:100]}" if answer else "ran out of time or memory"


def _programs(reply: str) -> Iterator[tuple[list[str], list[str]]]:
    """For each piece of code, the definitions so far without examples, and the names that may be the function."""
    statements: list[str] = []
    for block in re.findall(r"```[^\n]{0,200}\n(.*?)(?:```|\Z)", reply, re.DOTALL) or [reply]:
        names: list[str] = []
        for node in _parse(block):
            defined = _functions(node)
            is_setup = isinstance(node, (ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign))
            is_example = any(isinstance(inner, ast.Name) and inner.id in names for inner in ast.walk(node))
            if defined or (is_setup and not is_example):
                with contextlib.suppress(RecursionError, ValueError):  # nested too deeply, or too long a number
                    statements.append(ast.unparse(node))
                    names += defined
        if names:
            yield list(statements), sorted(names, key=lambda name: "prime" not in name.lower())


def _functions(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef):
        return [node.name]
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
        return [target.id for target in node.targets if isinstance(target, ast.Name)]
    if isinstance(node, ast.ClassDef):
        return [f"{node.name}().{name}" for member in node.body for name in _functions(member)]
    return []


def _parse(block: str) -> list[ast.stmt]:
    """The longest run of lines that is Python, from the first that looks like it. Prose may surround it."""
    start = re.search(r"^[ \t]*(def |class |import |from \S+ import |@\w|\w+ *= )", block, re.MULTILINE)
    lines = block[start.start() :].splitlines()[:200] if start else []
    for end in range(len(lines), 0, -1):
        try:
            return ast.parse(textwrap.dedent("\n".join(lines[:end]))).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return []
