"""What 0.4.0 stored opens whole."""

import json
import shutil

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._engine import receipts
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._service import (
    gateway,
    gateway_settings,
    reconcile,
    unit,
)
from ansible_collections.modelops.vllm.plugins.module_utils._spec.deployment import units
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub.manifest import Manifest
from ansible_collections.modelops.vllm.plugins.plugin_utils._report import gate_table
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout import ending, status, workflow
from ansible_collections.modelops.vllm.plugins.plugin_utils._rollout.run import Run
from ansible_collections.modelops.vllm.plugins.plugin_utils._sweep import results, text_files
from support import CHECKOUT, builders, still_host, stored

STORE = still_host.store()
HOST = STORE.host


@pytest.fixture
def known(host_paths):
    stored.lay_out_host()
    return STORE.load()


@pytest.mark.parametrize("name", ["0.4.0/record.json", "record-format-1.json"])
def test_every_value_of_a_record_survives_its_migration(host_paths, name):
    text = (CHECKOUT / "tests/fixtures" / name).read_text()
    paths.RECORD.write_text(text)
    before = json.loads(text)
    assert (before.pop("format"), STORE.needs_migration()) == (1, True)

    known = STORE.load()
    assert paths.RECORD.read_text() == text
    STORE.save(known)

    for path in (paths.RECORD, paths.RECORD_COPY):
        after = json.loads(path.read_text())
        assert (after["format"], list(after["services"])) == (2, ["default"])
        assert lost_values(before, after["services"]["default"]) == []
    assert (STORE.load(), STORE.needs_migration()) == (known, False)
    assert [each.release.id for each in known.served] == [
        each["id"] for each in (before["current"], *before["history"])
    ]


def lost_values(before, after, at=""):
    """A mapping may gain keys, and nothing else may change."""
    if isinstance(before, dict) and isinstance(after, dict):
        return [lost for key in before for lost in lost_values(before[key], after.get(key, ...), f"{at}/{key}")]
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        return [lost for pair in zip(before, after) for lost in lost_values(*pair, at)]
    return [] if before == after else [at]


def test_its_releases_keep_their_ids_and_can_be_committed_again(known):
    assert [each.release.id for each in known.served] == ["d68aecb9", "7f40a398"]
    STORE.commit(known.history[0])
    assert STORE.load().served == known.served[::-1]


@pytest.mark.parametrize("number", [0, 3, "2", None])
def test_a_record_of_an_unknown_format_is_refused(host_paths, number):
    paths.RECORD.write_text(json.dumps({**stored.load("record.json"), "format": number}))
    with pytest.raises(Refusal, match=f"has format {number}, and this collection reads 2"):
        STORE.load()


def test_its_units_and_its_gateways_files_need_no_repair(known):
    assert unit.installed(HOST) == units(known.current)
    assert [unit.is_intact(HOST, replica) for replica in known.current.replicas] == [True, True]
    assert [server.route for server in gateway.on_disk(HOST) if server.is_open] == [
        *gateway.targets(known.current).values()
    ]
    assert (reconcile.repairs(STORE, known), gateway_settings.drift(HOST)) == ([], [])


def test_its_gateway_has_a_key_even_once_the_settings_are_gone(known):
    assert gateway_settings.protection(HOST, "") == {"has_key": True, "has_tls": False, "is_key_same": False}
    paths.GATEWAY_SETTINGS.unlink()
    assert gateway_settings.protection(HOST, "") == {"has_key": True, "has_tls": False, "is_key_same": False}


def test_the_manifest_and_the_receipt_open_whole(tmp_path):
    path = shutil.copyfile(stored.FOLDER / "manifest.json", tmp_path / "manifest.json")
    shutil.copyfile(stored.FOLDER / "receipt.json", tmp_path / receipts.RECEIPT)
    manifest = Manifest(path)
    path.unlink()
    manifest.save()
    assert stored.load(path) == stored.load("manifest.json")
    assert "model.safetensors" in manifest.selected
    assert receipts.receipt(tmp_path) == stored.load("receipt.json")


def test_a_sweeps_results_open_whole():
    run = results.load(str(stored.FOLDER / "results.json"))
    assert run == stored.load("results.json")
    assert "tp4" in text_files.compared(run, run)


def test_status_keeps_the_keys_of_its_report_and_its_artifacts(known, tmp_path):
    attempt = status.row(builders.attempt(seen=known), {})
    run = Run("a", {}, None, None, {"a": attempt}.get, {}, ["a"], report_file=str(tmp_path / "report.json"))

    ending.report(run, attempt)

    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["format"], stored.lost_keys("reports/status.json", report)) == (1, [])
    assert stored.lost_keys("artifacts/status.json", run.result["ansible_stats"]["data"]) == []
    del report["hosts"]["a"]["gates"]["fit"]
    assert "/hosts/NAME/gates/fit" in stored.lost_keys("reports/status.json", report)


@pytest.mark.parametrize("name", ["stage", "pivot", "failed", "status", "verify", "sweep"])
def test_a_stored_report_gives_its_table(name):
    table = stored.load(f"artifacts/{name}.json")["vllm_pivot_table"]
    rows = stored.load(f"reports/{name}.json")["hosts"]
    assert gate_table.render(rows).splitlines()[:2] == table.splitlines()[:2]


def test_a_workflows_artifacts_keep_their_keys():
    planned = stored.load("artifacts/plan.json")["vllm_pivot_resolved"]["lab41"]
    staged = stored.load("artifacts/stage.json")["vllm_pivot_staged"]["lab41"]
    assert set(planned) <= set(workflow.Resolved.__annotations__)
    assert set(staged) <= set(workflow.Staged.__annotations__)


def test_a_workflow_that_it_began_can_be_undone(known):
    staged = stored.load("artifacts/stage.json")["vllm_pivot_staged"]
    assert workflow.undoing(known, staged, "lab41").id == "7f40a398"
