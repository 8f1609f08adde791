import pytest
from support import run_module


@pytest.fixture
def check(faulty_hub, tmp_path):
    def run(*repos):
        snapshots = [{"repo": repo, "commit": faulty_hub.COMMIT} for repo in repos]
        return run_module("vllm_hub_check", snapshots=snapshots, cache_dir=tmp_path, endpoint=faulty_hub.url)

    return run


@pytest.mark.parametrize("reply", [(404, b""), (404, b"", {"X-Error-Code": "RevisionNotFound"}), [], b"<html>"])
def test_a_commit_that_cannot_be_listed_is_refused_and_a_sound_one_passes(faulty_hub, check, reply):
    faulty_hub.faults["tree"] = [reply]
    assert "-e revision=COMMIT" in check("a/b")["msg"]
    assert "failed" not in check("a/b")


def test_the_draft_is_listed_too(faulty_hub, check):
    faulty_hub.faults["tree"] = [[faulty_hub.entry("config.json")], (404, b"")]
    said = check("a/b", "a/draft")["msg"]
    assert "The files of a/draft" in said
    assert "`revision` beside it" in said


def test_a_commit_that_the_host_has_needs_no_hub(faulty_hub, check, tmp_path):
    assert run_module("hf_snapshot", repo_id="a/b", cache_dir=tmp_path, endpoint=faulty_hub.url)["changed"]
    faulty_hub.faults["tree"] = [(404, b"")]
    assert "failed" not in check("a/b")
