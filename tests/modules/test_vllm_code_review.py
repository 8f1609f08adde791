import json

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import values
from support import FakeHub, builders, run_module, serving

OLD, NEW, REPO = "a" * 40, "b" * 40, "acme/Heron"
TRUSTED = {"trust-remote-code": True}
FILES = {"config.json": b"{}", "modeling.py": b"1", "tools/old.py": b"2", "same.py": b"3", "README.md": b"4"}


def mapped(name):
    return json.dumps({"auto_map": {"AutoTokenizer": [name, None]}}).encode()


@pytest.fixture
def review(tmp_path):
    def run(changes, *, serve=TRUSTED, served=TRUSTED, old=FILES, commit=NEW, as_draft=False):
        hubs = {OLD: FakeHub(old), NEW: FakeHub({name: data for name, data in {**FILES, **changes}.items() if data})}
        for name, hub in hubs.items():
            hub.COMMIT = name
        before = [{"repo": "acme/Target", "commit": OLD}] * as_draft
        snapshots = builders.weights("acme/Target", OLD) * as_draft + builders.weights(REPO, OLD)
        history = [] if served is None else [builders.deployment(builders.release(serve=served, snapshots=snapshots))]
        record = values.to_json(builders.record(None, *history))

        def answer(request):
            hub = hubs[OLD if OLD in request.route else NEW]
            return hub(request) if hub.files else (404, b"")

        with serving(answer) as url:
            given = {"serve": serve, "record": record, "cache_dir": tmp_path, "endpoint": url, "check_mode": True}
            result = run_module("vllm_code_review", snapshots=[*before, {"repo": REPO, "commit": commit}], **given)
        return " ".join(each["detail"] for each in result["checks"])

    return run


@pytest.mark.parametrize("given", [{}, {"as_draft": True}, {"commit": "main"}])
def test_changed_added_and_removed_files_are_named(review, given):
    said = review({"modeling.py": b"9", "tools/old.py": None, "fast.so": b"5", "README.md": b"6"}, **given)
    assert f"{REPO} at {NEW[:12]}" in said
    assert said.endswith("Changed: modeling.py. Added: fast.so. Removed: tools/old.py.")


@pytest.mark.parametrize("given", [{"served": None}, {"served": {}}, {"served": {}, "commit": OLD}, {"old": {}}])
def test_all_code_is_named_when_there_is_nothing_trusted_to_compare_it_with(review, given):
    assert review({}, **given).endswith("New: modeling.py, same.py, tools/old.py.")


def test_code_that_a_config_takes_from_another_repository_is_named(review):
    said = review({"tokenizer_config.json": mapped("other/repo--words.Tokenizer")})
    assert said.endswith("tokenizer_config.json. From other repositories, at no fixed commit: other/repo--words.py.")


def test_a_name_cannot_hide_the_others(review):
    assert review({"a\x9b2K.py": b"1"}).endswith('Added: "a\\u009b2K.py".')


@pytest.mark.parametrize(
    ("changes", "given"),
    [
        ({"README.md": b"9", "config.json": b'{"a": 1}'}, {}),
        ({"modeling.py": b"9"}, {"serve": {}}),
        ({"modeling.py": b"9"}, {"serve": {"trust-remote-code": False}}),
        ({"modeling.py": b"9"}, {"commit": OLD}),
    ],
)
def test_nothing_is_said_of_code_that_is_the_same_or_not_trusted(review, changes, given):
    assert review(changes, **given) == ""
