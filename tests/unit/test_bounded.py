import json
import math
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import bounded

SMALL = bounded.Limits(mebibytes=1, values=10, depth=3)


@pytest.mark.parametrize(
    "value",
    [
        list(range(9)),
        dict.fromkeys("abcdefghi", "text"),
        [[[1]]],
        ['[[[[{{{{,,,,,,,,,,,,"', "\\", '\\"[[[[', "é😀"],
        [10**63, 1e-300, math.inf],
    ],
)
def test_json_at_the_limits_is_read(value):
    assert bounded.parse_json("It", json.dumps(value), SMALL) == value
    assert bounded.parse_json("It", json.dumps(value, ensure_ascii=False).encode("utf-8-sig"), SMALL) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps(list(range(10))), "has more than 10 values"),
        ('"a"' * 30, "has more than 10 values"),
        ('["\\\\",{"a":[[1]]}]', "has more than 3 levels"),
        ("[[[[", "has more than 3 levels"),
        ("9" * 65, "has a number of more than 64 digits"),
        ("9" * 400 + ".0", "has a number of more than 64 digits"),
        ("1e999", "has a number of more than 64 digits"),
        pytest.param(" " * (1 << 20) + "1", "is larger than 1 MiB", id="large"),
    ],
)
def test_json_past_a_limit_is_refused(text, cause):
    with pytest.raises(bounded.PastLimit, match=f"^It {cause}. Shorten it.$"):
        bounded.parse_json("It", text, SMALL, "Shorten it.")


@pytest.mark.parametrize("text", [b"", b'{"a', b"]][[[[[[", b'"\xff"', "[1]".encode("utf-16")])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(bounded.Unreadable, match="It is not JSON"):
        bounded.parse_json("It", text, SMALL)


def test_a_file_without_an_end_is_refused():
    with pytest.raises(bounded.PastLimit, match="/dev/zero is larger than 1 MiB"):
        bounded.read_json(Path("/dev/zero"), SMALL)
