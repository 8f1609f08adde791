"""Whether a key looks like one that a person made up. The controller has no library for that, and no dictionary."""

from __future__ import annotations

import math
import re
import string
from collections.abc import Iterator

SHORTEST = 16
FEWEST_BITS = 56
# A long sentence has many bits by any count, so a key also needs some characters that are part of no pattern.
FREE_SHARE, FREE_COUNT = 0.25, 12

SEQUENCES = (
    string.ascii_lowercase,
    "01234567890abcdef",
    "qwertyuiopasdfghjklzxcvbnm",
    "1qaz2wsx3edc4rfv5tgb6yhn7ujm8ik9ol0p",
    "qazwsxedcrfvtgbyhnujmikolp",
    "!@#$%^&*()_+",
)
# Each letter, and then those that commonly follow it in English.
FOLLOWERS = (
    "abcdfgiklmnprstuvwy baeilorsuy cacehiklortu dadeilorsuv eabcdefgiklmnopqrstvwxy faefilortuy gaeghilnorsu haeiortu"
    " iabcdefglmnoprstvxz jaou keis ladeilmostuy mabeimopsuy nacdefgiklnostuvy oabcdfgiklmnoprstuvw paehiloprstuy qu"
    " racdefgiklmnoprstuvy sacefhiklopstuwy tacehilorstuy uabcdegilmnprst vaeio waehinors xacipt yeinopst zae"
)
PAIR = "|".join(f"{each[0]}(?=[{each[1:]}])" for each in FOLLOWERS.split())
WORD = re.compile(f"(?:{PAIR}){{2,}}.")
# Letters as people write them: word, Word or WORD.
ONE_CASE = re.compile(r"(?<![A-Z]{2})(?:[A-Z]|(?<![A-Za-z]))[a-z]{2,}|(?<![A-Za-z])[A-Z]{3,}(?![a-z])")
DOUBLES_OR_YEAR = re.compile(r"(?:(.)\1+){3,}|20[0-3]\d")
# Known even with digits for letters.
FAVOURITES = re.compile("password|passwd|secret|changeme|letmein|admin|welcome|master|token|vllm|apikey|production")
LOOKALIKES = str.maketrans("@431!0$57", "aaeiiosst")
EXAMPLE_UUIDS = ("123e4567-e89b-12d3-a456", "550e8400-e29b-41d4-a716", "f47ac10b-58cc-4372-a567")


def is_guessable(key: str) -> bool:
    key = key[: (key + key).find(key, 1)]  # once, if it is the same text several times
    if len(key) < SHORTEST or any(each in key.lower() for each in EXAMPLE_UUIDS):
        return True
    patterned = {at for span in _patterns(key) for at in span}
    signs = [at for at, each in enumerate(key) if each not in " -_.<>"]
    free = sum(at not in patterned for at in signs)
    beginnings = sum(at - 1 not in patterned for at in patterned)
    bits = (free + beginnings) * math.log2(_alphabet(key)) + min(len(patterned), SHORTEST)
    return bits < FEWEST_BITS or free < min(FREE_COUNT, FREE_SHARE * len(signs))


def _patterns(key: str) -> Iterator[range]:
    """The places of words, sequences and repeats."""
    lower = "".join(each.lower()[0] for each in key)
    for run in ONE_CASE.finditer(key):
        yield from (range(*word.span()) for word in WORD.finditer(lower, *run.span()))
    yield from (range(*word.span()) for word in FAVOURITES.finditer(lower.translate(LOOKALIKES)))
    for at in range(len(key)):
        # The second finds two that are interleaved, as in a1b2c3d4.
        for span in (range(at, at + 3), range(at, at + 8, 2)):
            if span[-1] < len(key) and _is_sequence("".join(lower[each] for each in span)):
                yield span
        if at + 4 <= len(key) and lower[at : at + 4] in lower[: at + 3]:
            yield range(at, at + 4)
    yield from (range(*found.span()) for found in DOUBLES_OR_YEAR.finditer(lower))


def _is_sequence(text: str) -> bool:
    return len(set(text)) == 1 or any(text in each or text in each[::-1] for each in SEQUENCES)


def _alphabet(key: str) -> int:
    if re.fullmatch(r"[0-9a-f-]+", key.lower()):
        return 16 if re.search("[a-f]", key.lower()) else 10
    return sum(size for kind, size in (("[a-z]", 26), ("[A-Z]", 26), ("[^a-zA-Z]", 12)) if re.search(kind, key))
