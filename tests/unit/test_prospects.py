"""What the plan says of speculation, and how soon it gives up on the Hub."""

import socket

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import web
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit import checkpoint, prospects
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit.checkpoint import Checkpoint, Reader
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.catalog import stored_checkpoints

DECLARED = {"num_hidden_layers": 2, "num_nextn_predict_layers": 1}


@pytest.mark.parametrize(
    ("model", "said", "status"),
    [
        (Checkpoint(DECLARED, {"split": 1}), "has no weights", "fail"),
        (Checkpoint({"num_hidden_layers": 2}, {"split": 1}), "declares none", "fail"),
        (Checkpoint(DECLARED, {"split": 1, "mtp_split": 1}), "not known without an engine", "skipped"),
        (Checkpoint(DECLARED, {"split": 1}, "It is a total."), "Whether it has weights is not known", "skipped"),
    ],
)
def test_mtp(model, said, status):
    assert said in prospects.sentences(model, False)[0]
    assert [each["status"] for each in prospects.checks({"method": "mtp"}, model, None)] == [status]
    assert list(prospects.checks({}, model, None)) == []


def test_eagle3_needs_a_draft_that_suits_the_model():
    model = Checkpoint({"vocab_size": 9, "hidden_size": 8}, {"split": 1})

    def statuses(**draft):
        asked = {"method": "eagle3", **({"model": "a/draft"} if draft else {})}
        head = Checkpoint({**model.config, "draft_vocab_size": 1, **draft}, {}) if draft else None
        return [each["status"] for each in prospects.checks(asked, model, head)]

    assert (statuses(), statuses(vocab_size=1), statuses(vocab_size=9)) == (["skipped", "fail"],) * 2 + (
        ["skipped", "pass"],
    )


@pytest.mark.parametrize("revision", ["main", "c" * 40])
def test_a_hub_that_never_answers_is_asked_once(revision, monkeypatch):
    asked, real = [], web.get
    monkeypatch.setattr(checkpoint, "PATIENCE", 0.1)
    monkeypatch.setattr(web, "get", lambda url, **more: asked.append(url) or real(url, **more))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        reader = Reader(url, stored=stored_checkpoints(["MiniMaxAI/MiniMax-M2.5"]), is_impatient=True)

        known = reader.read("MiniMaxAI/MiniMax-M2.5", revision, {})
        with pytest.raises(Refusal, match="no network that leads to the Hub"):
            reader.read("a/b", revision, {})

    assert (asked, "no network" in known.doubt, known.has_mtp_weights) == ([url], True, False)
