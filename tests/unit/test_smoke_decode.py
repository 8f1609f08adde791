import pytest
from support.scripted_vllm import Model, smoke


@pytest.mark.parametrize(("gain", "status"), [(0, "pass"), (0.05, "pass"), (0.3, "fail")])
def test_a_model_must_agree_with_what_it_wrote(gain, status):
    model = Model()
    model.gain_in_decoding = gain
    found = smoke(model, "decode")["decode"]
    assert (found["status"], found["loss"]) == (status, pytest.approx(gain))


def edited(edit):
    model = Model()

    def answer(http):
        reply = model(http)
        if http.json:
            edit(http.json, reply["choices"][0])
        return reply

    return answer


def test_a_token_that_was_not_the_likeliest_fails_although_its_score_is_the_same():
    def with_a_better_token(_request, choice):
        choice["logprobs"]["top_logprobs"] = [{"better": -0.1}] * len(choice["logprobs"]["tokens"])

    assert smoke(edited(with_a_better_token), "decode")["decode"]["status"] == "fail"


def test_text_that_is_cut_into_other_tokens_is_not_compared():
    def cut_otherwise(request, choice):
        if not request.get("echo"):
            choice["logprobs"]["tokens"][1:] = ["wo"] * 31

    assert smoke(edited(cut_otherwise), "decode")["decode"]["status"] == "skipped"


def test_token_ids_are_read_back_where_the_server_gives_them():
    read = []

    def answer(http):
        if not http.json:
            return Model()(http)
        if http.json.get("echo"):
            read.append(http.json["prompt"])
            return {"choices": [{"logprobs": {"token_logprobs": [None, -9, -1, -2, -3, -4, -9]}}]}
        logprobs = {"tokens": list("abcd"), "token_logprobs": [-1, -2, -3, -4]}
        choice = {"text": "", "prompt_token_ids": [1, 2], "token_ids": [3, 4, 5, 6], "logprobs": logprobs}
        return {"choices": [choice], "usage": {"prompt_tokens": 2}}

    found = smoke(answer, "decode")["decode"]
    assert (found["status"], found["loss"], read) == ("pass", 0, [[1, 2, 3, 4, 5, 6]] * 8)


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ((400, b"logprobs are not supported"), "skipped"),
        ((400, b"Out of range float values are not JSON compliant: nan"), "fail"),
        ({"choices": [{"text": "", "logprobs": None}]}, "fail"),
    ],
)
def test_a_server_without_scores_never_passes(reply, status):
    assert smoke(lambda http: reply if http.json else Model()(http), "decode")["decode"]["status"] == status
