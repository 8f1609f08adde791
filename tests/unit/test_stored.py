"""What 0.4.0 stored opens whole."""

import shutil

import pytest
import stored
from ansible_collections.modelops.vllm.plugins.module_utils._engine import environment
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths
from ansible_collections.modelops.vllm.plugins.module_utils._hub.manifest import Manifest
from ansible_collections.modelops.vllm.plugins.module_utils._release import (
    gateway,
    gateway_settings,
    reconcile,
    record,
    unit,
)
from ansible_collections.modelops.vllm.plugins.plugin_utils import _rollout, _table, _workflow
from ansible_collections.modelops.vllm.plugins.plugin_utils._sweep import results, text_files


@pytest.fixture
def known(host_paths):
    stored.lay_out_host()
    return record.load()


def test_the_record_opens_whole_with_the_same_ids(known):
    assert known == stored.load("record.json")
    assert [record.identify(each["release"]) for each in record.served(known)] == ["d68aecb9", "7f40a398"]
    record.commit(known["history"][0])
    assert record.served(record.load()) == record.served(known)[::-1]


def test_its_units_and_its_gateways_files_need_no_repair(known):
    assert unit.installed() == record.units(known["current"])
    assert [unit.is_intact(replica) for replica in known["current"]["replicas"]] == [True, True]
    assert [server.route for server in gateway.on_disk() if server.is_open] == [
        *gateway.targets(known["current"]).values()
    ]
    assert (reconcile.repairs(known), gateway_settings.drift()) == ([], [])


def test_its_gateway_has_a_key_even_once_the_settings_are_gone(known):
    assert gateway_settings.protection() == {"has_key": True, "has_tls": False}
    paths.GATEWAY_SETTINGS.unlink()
    assert gateway_settings.protection() == {"has_key": True, "has_tls": False}


def test_the_manifest_and_the_receipt_open_whole(tmp_path):
    path = shutil.copyfile(stored.FOLDER / "manifest.json", tmp_path / "manifest.json")
    shutil.copyfile(stored.FOLDER / "receipt.json", tmp_path / environment.RECEIPT)
    manifest = Manifest(path)
    path.unlink()
    manifest.save()
    assert stored.load(path) == stored.load("manifest.json")
    assert "model.safetensors" in manifest.selected
    assert environment.receipt(tmp_path) == stored.load("receipt.json")


def test_a_sweeps_results_open_whole():
    run = results.load(str(stored.FOLDER / "results.json"))
    assert run == stored.load("results.json")
    assert "tp4" in text_files.comparison(run, run)


def test_status_keeps_its_keys(known):
    host = {"record": known, "serving": "green", "drift": [], "locked_by": None, "switching": False}
    row = _rollout.status_row(host)
    assert stored.lost_keys("reports/status.json", {"format": 1, "hosts": {"other": row}}) == []
    del row["gates"]["fit"]
    assert "/hosts/NAME/gates/fit" in stored.lost_keys("reports/status.json", {"format": 1, "hosts": {"other": row}})


@pytest.mark.parametrize("name", ["stage", "pivot", "failed", "status", "verify", "sweep"])
def test_a_stored_report_gives_its_table(name):
    table = stored.load(f"artifacts/{name}.json")["vllm_pivot_table"]
    rows = stored.load(f"reports/{name}.json")["hosts"]
    assert _table.render(rows).splitlines()[:2] == table.splitlines()[:2]


def test_a_workflows_artifacts_keep_their_keys():
    planned = stored.load("artifacts/plan.json")["vllm_pivot_resolved"]["lab41"]
    staged = stored.load("artifacts/stage.json")["vllm_pivot_staged"]["lab41"]
    assert set(planned) <= set(_workflow.Resolved.__annotations__)
    assert set(staged) <= set(_workflow.Staged.__annotations__)


def test_a_workflow_that_it_began_can_be_undone(known):
    staged = stored.load("artifacts/stage.json")["vllm_pivot_staged"]
    assert _workflow.undoing({"record": known, "drift": []}, staged, "lab41")["target"]["id"] == "7f40a398"
