import json

from lab.client import ask
from lab.drive import gateway, record, shell
from lab.places import CHECKOUT
from lab.roles import HOST


def test_every_point_was_measured_and_the_target_has_a_layout():
    (folder,) = (CHECKOUT / "build/vllm_sweep").iterdir()
    results = json.loads((folder / "results.json").read_text())
    measured = {(each["speculative"], each["concurrency"]) for each in results["points"] if each["tok_s_user"] > 0}
    assert measured == {("none", 1), ("none", 2), ("ngram", 1), ("ngram", 2)}
    assert "-e layout=tp1" in results["choices"][0]["command"]


def test_the_hosts_release_is_back_and_the_sweep_left_no_unit():
    assert ask(gateway(HOST)).source == "smollm2-135m"
    assert record(HOST)["current"]["release"]["layout"] == "2xtp1"
    assert "sweep" not in shell(HOST, "ls /etc/systemd/system")
