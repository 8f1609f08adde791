import json
import threading

import pytest
from ansible_collections.modelops.vllm.plugins.plugin_utils._report import webhook
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout import ending
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.attempt import Outcome
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.run import Run
from support import builders, serving

SECRET = "/services/T0/B0/s3cr3t"


def report(answer, *attempts, check_mode=False):
    fleet, posted = builders.fleet(*attempts or [builders.attempt(outcome=Outcome.SWITCHED)]), []
    with serving(lambda request: posted.append(request) or answer(request)) as url:
        run = Run("a", {}, None, None, fleet.get, {}, list(fleet), check_mode, notify_url=url + SECRET)
        ending.report(run, fleet["a"])
    assert "s3cr3t" not in json.dumps(run.result) + repr(run)
    return run.result, posted


def test_it_gets_the_outcome_and_a_models_words_stay_text():
    babble = "It said <!channel> ``` <https://evil|click> @all " + "x" * 9000
    failed = builders.attempt("b", Outcome.ROLLED_BACK, notes=[babble])

    result, (request,) = report(lambda _request: b"ok", builders.attempt(outcome=Outcome.SWITCHED), failed)

    text = request.json.pop("text")
    assert (request.route, request.headers["Content-Type"]) == (SECRET, "application/json")
    assert text.startswith("vLLM pivot FAILED\n```\na: switched, serving nothing\nb: rolled back, serving nothing\n")
    assert ("<" not in text, text.count("```"), "It said &lt;!channel" in text, len(text) < 2000) == (
        True,
        2,
        True,
        True,
    )
    assert (request.json["ok"], request.json["hosts"]["b"]["outcome"]) == (False, "rolled back")
    assert "warnings" not in result


def test_a_success_is_posted_and_check_mode_is_not():
    assert [each.json["ok"] for each in report(lambda _request: b"ok")[1]] == [True]
    assert report(lambda _request: b"ok", check_mode=True)[1] == []


@pytest.mark.parametrize(
    ("answer", "said"), [((500, b""), "answered 500"), ((302, b"", {"Location": "/x"}), "answered 302")]
)
def test_a_refusal_fails_nothing(answer, said):
    result, posted = report(lambda _request: answer)
    assert (result["troubled"], said in result["warnings"][0], len(posted)) == ([], True, 1)


def test_one_that_hangs_or_is_down_is_given_up(monkeypatch):
    monkeypatch.setattr(webhook, "SECONDS", 0.2)
    ended = threading.Event()
    with serving(lambda _request: ended.wait() and b"") as url:
        why = webhook.post(url + SECRET, {})
        ended.set()
    assert why.startswith(("it did not answer", "it could not be reached"))
    monkeypatch.setattr(webhook, "SECONDS", 60)
    assert webhook.post(url + SECRET, {}).startswith("it could not be reached (Connection")
