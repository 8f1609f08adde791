"""A faulty card is named and gets no release. The lab's scripted nvidia-smi answers."""

import json
import sys

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates import gpus_gate
from ansible_collections.modelops.vllm.plugins.module_utils._host import gpus, hardware
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.module_utils._service import liveness
from ansible_collections.modelops.vllm.plugins.module_utils._service.placement import Policy, choose_gpus, place
from ansible_collections.modelops.vllm.plugins.module_utils._spec.layout import Layout
from ansible_collections.modelops.vllm.plugins.module_utils._spec.observed import Health
from support import CHECKOUT, DATA, builders, needs_data, run_module, still_host
from support.samples import LLAMA, folder_with

ECC = "ecc.errors.uncorrected.volatile.total"
DESCRIPTION = ("uuid", "name", "memory.total", "memory.used", "compute_cap", "pstate")


@pytest.fixture
def survey(tmp_path, monkeypatch):
    program = tmp_path / "nvidia-smi"
    program.write_text(f"#!{sys.executable} -IS\n{(CHECKOUT / 'lab/nvidia_smi.py').read_text()}")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("LAB_CARDS", str(tmp_path / "cards.json"))

    def run(**script):
        (tmp_path / "cards.json").write_text(json.dumps({"card": "rtx-pro-6000", **script}))
        return hardware.facts()

    return run


def health(facts, layout, allowed=()):
    checks = gpus_gate.run(Hardware.parse(facts).limited_to(allowed), Layout.parse(layout), {}, {}, [])
    return next((each["status"], each["detail"]) for each in checks if each["name"] == "health")


def placed(facts, layout, **policy):
    return choose_gpus(Layout.parse(layout), facts["gpus"], None, Policy(**policy))[0]


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"gpu_recovery_action": "Reset"}, "awaits a reset"),
        ({"gpu_recovery_action": "Drain and Reset"}, "awaits a reset"),
        ({"gpu_recovery_action": "Reboot"}, "awaits a reboot"),
        ({"gpu_recovery_action": "Drain P2P"}, "awaits the recovery action 'Drain P2P'"),
        ({"reset_status.reset_required": "Yes"}, "awaits a reset"),
        ({"memory.used": "[GPU requires reset]"}, "awaits a reset"),
        ({ECC: 3}, "has uncorrected memory errors (ECC count 3)"),
        ({"remapped_rows.pending": "Yes"}, "awaits a reset to remap"),
        ({"remapped_rows.failure": "1"}, "has failed to remap"),
        ({"pstate": "[Unknown Error]"}, "does not answer"),
        (dict.fromkeys(DESCRIPTION, "[GPU is lost]"), "has fallen off the bus"),
        (dict.fromkeys(DESCRIPTION, "[GPU requires reset]"), "awaits a reset"),
    ],
)
def test_a_faulty_card_is_named_and_passed_over(survey, values, said):
    facts = survey(values={1: values})

    status, detail = health(facts, "tp8")
    assert (status, detail.startswith(f"GPU 1 {said}")) == ("fail", True), detail
    assert (health(facts, "tp4")[0], placed(facts, "tp4")) == ("warn", [[4, 5, 6, 7]])
    assert health(facts, "tp2", allowed=[2, 3])[0] == "pass"
    assert Hardware.parse(facts).capability == 120


def test_old_and_corrected_errors_and_deprecated_fields_are_no_fault(survey):
    past = {"ecc.errors.uncorrected.aggregate.total": 9, "remapped_rows.pending": "No", "remapped_rows.failure": 0}
    facts = survey(cards=2, values={0: past, 1: {ECC: "[N/A]", "reset_status.reset_required": "[Deprecated, sorry]"}})
    assert (health(facts, "tp2")[0], placed(facts, "tp2")) == ("pass", [[0, 1]])


@pytest.mark.parametrize("gives_up", [False, True])
def test_a_lost_card_hides_no_other(survey, gives_up):
    facts = survey(lost=[2], gives_up=gives_up, values={3: {ECC: 1}})

    assert [gpu["index"] for gpu in facts["gpus"]] == [0, 1, 3, 4, 5, 6, 7]
    status, detail = health(facts, "tp8")
    assert (status, "GPU 2 at 0000:3B:00.0 has fallen off the bus; GPU 3 has uncorrected" in detail) == ("fail", True)
    assert placed(facts, "tp4") == [[4, 5, 6, 7]]


def test_the_others_keep_their_links(survey):
    assert survey(lost=[0])["topology"]["numa"] == [[1, 2, 3], [4, 5, 6, 7]]


def test_a_host_that_has_lost_every_card_is_not_taken_for_one_without(survey):
    facts = survey(cards=1, lost=[0])
    assert health(facts, "tp2")[0] == "fail"
    with pytest.raises(Refusal, match=r"GPU 0 .* has fallen off the bus"):
        gpus.Cards().survey(in_full=True)


def test_the_fit_says_why_there_are_too_few_cards(survey, tmp_path):
    model = folder_with(tmp_path / "model", LLAMA)
    result = run_module("vllm_fit", model=model, hardware=survey(lost=[7]), layout="tp8", weights_bytes=10**9)
    assert "there are 7. GPU 7 at 0000:8B:00.0 has fallen off the bus." in result["msg"]


def test_a_field_that_the_driver_lacks_costs_no_other(survey):
    facts = survey(lacks=["gpu_recovery_action", "fabric.state"], values={0: {ECC: 2}, 1: {"memory.reserved": 636}})
    assert (health(facts, "tp8")[0], facts["gpus"][1]["memory_reserved_mib"]) == ("fail", 636)


def test_health_that_is_not_reported_never_passes(survey):
    assert health(survey(lacks=["gpu_recovery_action", "pstate", ECC]), "tp1")[0] == "skipped"


def test_only_a_waiver_puts_a_release_on_a_faulty_card(survey):
    facts = survey(cards=2, values={1: {ECC: 1}})
    with pytest.raises(Refusal, match=r"offers 1\. GPU 1 has uncorrected"):
        placed(facts, "tp2")
    assert placed(facts, "tp2", avoids_faults=False) == [[0, 1]]


@pytest.mark.usefixtures("host_paths")
@pytest.mark.parametrize(("state", "cards"), [(Health.ANSWERS, {0}), (Health.HUNG, {1})])
def test_a_release_leaves_a_faulty_card_once_it_no_longer_answers(survey, monkeypatch, state, cards):
    current = builders.deployment()
    host = still_host.host("vllm-m.service", gpus=survey(cards=2, values={0: {ECC: 1}})["gpus"])
    monkeypatch.setattr(liveness, "health", lambda *_given, **_named: {"vllm-m.service": state})
    assert place(host, current.release, builders.record(current), Policy())[0].gpus == cards


@needs_data
def test_the_reported_card_that_awaited_a_reset(survey):
    reported = json.loads((DATA / "cases/gpu_needs_reset.json").read_text())
    status, detail = health(survey(cards=2, values=dict(enumerate(reported))), "tp2")
    assert (status, detail.partition(".")[0]) == ("fail", "GPU 1 awaits a reset")
