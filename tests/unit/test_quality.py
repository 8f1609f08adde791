import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.quality import results
from ansible_collections.modelops.vllm.plugins.module_utils._gates.quality.driver import is_right
from ansible_collections.modelops.vllm.plugins.module_utils._gates.quality.judge import judge
from ansible_collections.modelops.vllm.plugins.module_utils._gates.quality.paired import chance_of
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired import profile, questions


def result(count, wrong=()):
    answers = {
        str(n): {"question": f"q{n}", "expected": "a", "reply": "b" if n in wrong else "a", "is_right": n not in wrong}
        for n in range(count)
    }
    return {"seconds": 1, "tasks": {"sums": answers}}


@pytest.mark.parametrize(
    ("lost", "gained", "p"), [(0, 0, 1), (7, 0, 1 / 128), (8, 2, 56 / 1024), (2000, 2000, 0.50631)]
)
def test_the_test_is_exact(lost, gained, p):
    assert chance_of(lost, gained) == pytest.approx(p, rel=1e-4)


@pytest.mark.parametrize(
    ("new", "old", "settings", "statuses"),
    [
        (result(100), result(100), {}, ["pass"]),
        (result(100, range(6)), result(100), {}, ["pass"]),
        (result(100, range(7)), result(100), {}, ["fail"]),
        (result(100, range(7)), result(100), {"on_loss": "warn"}, ["warn"]),
        (result(100, range(20)), result(100, range(20, 35)), {}, ["pass"]),
        (result(100), result(100, range(50)), {}, ["pass"]),
        (result(6, range(6)), result(6), {}, ["warn"]),
        (result(100, range(10)), None, {"floor": 0.9}, ["skipped", "pass"]),
        (result(100, range(11)), None, {"floor": 0.9}, ["skipped", "fail"]),
    ],
)
def test_verdicts(new, old, settings, statuses):
    assert [each["status"] for each in judge(new, old, "old", {"on_loss": "fail", **settings})["checks"]] == statuses


def test_it_says_what_changed_and_what_could_have_been_seen():
    found = judge(result(200, {1, 2}), result(200, {3}), "old", {"on_loss": "fail"})["figures"]["sums"]
    assert [(each["question"], each["reply_before"], each["reply"]) for each in found["changed"]] == [
        *(("q1", "a", "b"), ("q2", "a", "b"), ("q3", "b", "a"))
    ]
    # 10 lost and 1 gained has a chance of 12 in 2,048, and 9 and 1 has 11 in 1,024.
    assert found["smallest_loss"] == 9 / 200


@pytest.mark.parametrize(
    ("reply", "expected", "verdict"),
    [
        ("6 * 7 = 42.", "42", True),
        ("42 is wrong, so 43", "42", False),
        ("It is 142", "42", False),
        ("It is -42", "42", False),
        ("$1,200.50", "1200.5", True),
        ("", "0", False),
        ("It is **PARIS**!", "Paris", True),
        ("Parisian", "Paris", False),
        ("<think>Paris?</think>Rome", "Paris", False),
        ("A cat is not it, so (C).", "C", True),
        ("It is a dog: B", "A", False),
        ("首都是北京。", "北京", True),
    ],
)
def test_a_reply_is_marked(reply, expected, verdict):
    assert is_right(reply, expected) == verdict


@pytest.mark.parametrize(
    "text",
    [
        'prompt,answer\n"Two, and\nmore é?",7\n',
        '\ufeffOur set\r\n\r\nID;Question ;ANSWER;\r\n1;"Two,\xa0and\r\nmore e\u0301?";7;\r\n;;;\r\n',
        '"answer"\t"input"\n 7\t"Two, and\nmore é?"',
        '\n{"Prompt": "Two, and\\nmore é?", "answer": 7, "id": [1]}\r\n\n',
    ],
)
def test_a_dataset_is_read_as_people_save_it(tmp_path, text):
    (path := tmp_path / "set").write_bytes(text.encode())
    assert questions.read(path) == [["Two, and\nmore é?", "7"]]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"prompt,answer\n", "0 questions"),
        (b"a,b\n1,2\n", "no header"),
        (b"prompt,answer\nOne, two,3\n", "Line 2 has more cells"),
        (b"prompt,answer\nOne,\n", "Line 2 has no answer"),
        (b'prompt,answer\n"One,1\nTwo,2\n', "Check the quotes"),
        (b"prompt;answer\nOne;1,250\n", "could be two numbers"),
        (b"prompt,answer\ncaf\xe9,1\n", "not UTF-8"),
        (b'{"prompt": "a", "answer": "b"}\n{"prompt"\n', "Line 2"),
        (b'{"prompt": [{"role": "user"}], "answer": "b"}', "not text"),
    ],
)
def test_a_dataset_that_cannot_be_read_is_refused_with_its_cause(tmp_path, data, said):
    (path := tmp_path / "set").write_bytes(data)
    with pytest.raises(Refusal, match=said):
        questions.read(path)


def test_a_dataset_lies_beside_its_profile(tmp_path):
    (path := tmp_path / "mine.yml").write_text("repo: a/b\nquality: {dataset: evals/set.csv}")
    found = profile.read(path)
    assert profile.parse(found.written).settings.quality == {"dataset": str(tmp_path / "evals/set.csv")}
    path.write_text("repo: a/b\nquality: {tasks: [gsm8k], floor: 90}")
    with pytest.raises(Refusal, match="share of at most 1"):
        profile.read(path)


@pytest.mark.usefixtures("host_paths")
def test_results_of_recorded_releases_stay_and_the_others_are_bounded():
    for release in ("served", *map(str, range(15))):
        results.write(release, "exam", result(1), ["served"])
    assert results.read("served", "exam")["tasks"] == result(1)["tasks"]
    assert len(list(results.path_of("served", "exam").parent.iterdir())) == 11
