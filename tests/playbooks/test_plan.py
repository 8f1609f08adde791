"""The plan for named hardware, with a Hub that has nothing, so that the catalog's own figures count."""

import pytest
from support import serving

from lab.drive import Run


@pytest.fixture
def plan(tmp_path):
    def run(**variables):
        with serving(lambda request: (404, b"")) as endpoint:
            outcome = Run("plan", tmp_path, vllm_model_endpoint=endpoint, **variables).wait()
        rows = outcome.hosts.get("localhost", {}).get("fit", {}).get("layouts", [])
        return outcome, {row["layout"]: row for row in rows}

    return run


def test_minimax_m25_on_an_engine_that_cannot_split_its_blocks(plan):
    run, rows = plan(model="minimax-m2.5", hardware="8x-rtx-pro-6000", engine="0.26.0")
    assert run.outcomes == ["planned"], run
    assert [rows[name]["fits"] for name in ("tp2", "tp4", "tp8", "tp8-ep", "2xtp4")] == [False, True, False, True, True]
    assert "no whole number of blocks of 128" in run.output
    assert "are the catalog's" in run.output
    assert "MTP: no. It is declared in the config, and has no weights" in run.output
    assert "EAGLE3: it needs a draft" in run.output


@pytest.mark.system
def test_a_model_that_is_asked_to_speculate_and_cannot_is_told_why(plan):
    run, _rows = plan(model="minimax-m2.5", hardware="8x-b300", speculative="true")
    assert run.outcomes == ["failed"], run
    assert "does not say how to speculate" in run.output
    assert "has no weights" in run.output


@pytest.mark.system
def test_minimax_m3_with_its_draft_has_little_room_at_tp2(plan):
    run, rows = plan(model="minimax-m3", hardware="8x-b300", speculative="true", layout="tp2")
    assert (run.status != 0, run.outcomes) == (True, ["failed"]), run
    assert rows["tp2"]["users"] < 1 < rows["tp4"]["users"]
    assert f"{rows['tp2']['kv_tokens']:,}" in run.output


@pytest.mark.system
def test_glm_5_needs_two_hosts_of_rtx_pro_6000(plan):
    run, rows = plan(model="glm-5", hardware="8x-rtx-pro-6000", vllm_pivot_nodes="2")
    assert run.hosts["localhost"]["fit"]["layout"] == "tp8-pp2", run
    assert (rows["tp8-pp2"]["status"], rows["tp16"]["status"], rows["dp16-ep"]["fits"]) == ("pass", "warn", False)
    assert rows["tp8-pp2"]["weights_gib_per_gpu"] == pytest.approx(704 / 16, rel=0.02)


@pytest.mark.system
def test_hardware_that_is_misspelt(plan):
    run, _rows = plan(model="minimax-m3", hardware="8x-b30")
    assert run.status != 0
    assert "Did you mean 'b300'?" in run.output
