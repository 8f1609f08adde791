"""The alert rules, judged by promtool. `make test-system` fetches it."""

import json
import re
import subprocess

import pytest
import yaml
from support import CHECKOUT, DATA, dashboard, needs_data

RULES = CHECKOUT / "roles/vllm_monitoring/files/vllm-alerts.yml"
ALERTS = {rule["alert"]: rule for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"] if "alert" in rule}
STARTED, GENERATED, WAITING = "process_start_time_seconds", "vllm:generation_tokens_total", "vllm:num_requests_waiting"
DRAFTS, ACCEPTED = "vllm:spec_decode_num_drafts_total", "vllm:spec_decode_num_accepted_tokens_total"
SETBACK = "modelops_vllm_setback_timestamp_seconds"

# One sample a minute, judged after 40: the alert, whether it fires, the speculation, and each series' values.
CASES = {
    "down": ("VllmDown", True, "none", [("up", "1x30 0x10")]),
    "a short switch": ("VllmDown", False, "none", [("up", "1x36 0x4")]),
    "three restarts": ("VllmRestarting", True, "none", [(STARTED, "1x9 2x9 3x9 4x10"), (GENERATED, "0+9x9 " * 4)]),
    "three without a start time": ("VllmRestarting", True, "none", [(GENERATED, "0+9x9 " * 4)] * 2),
    "two restarts": ("VllmRestarting", False, "none", [(STARTED, "1x9 2x9 3x20"), (GENERATED, "0+9x13 " * 3)]),
    "two, on two engines": ("VllmRestarting", False, "none", [(GENERATED, "0+9x13 " * 3)] * 2),
    "a growing queue": ("VllmQueueGrowing", True, "none", [(WAITING, "0+2x40")]),
    "one that is long only in sum": ("VllmQueueGrowing", True, "none", [(WAITING, "0+0.24x40")] * 2),
    "a short one": ("VllmQueueGrowing", False, "none", [(WAITING, "0+0.2x40")]),
    "a draining one": ("VllmQueueGrowing", False, "none", [(WAITING, "200-2x40")]),
    "a burst": ("VllmQueueGrowing", False, "none", [(WAITING, "0x35 50+10x5")]),
    "a collapse": ("VllmAcceptanceCollapsed", True, "eagle3", [(DRAFTS, "0+100x40"), (ACCEPTED, "0+150x9 1352+2x31")]),
    "a good draft": ("VllmAcceptanceCollapsed", False, "eagle3", [(DRAFTS, "0+100x40"), (ACCEPTED, "0+20x40")]),
    "an idle draft": ("VllmAcceptanceCollapsed", False, "eagle3", [(DRAFTS, "100x40"), (ACCEPTED, "150x40")]),
    "ngram": ("VllmAcceptanceCollapsed", False, "ngram", [(DRAFTS, "0+100x40"), (ACCEPTED, "0+2x40")]),
}
for alert, kind in (("VllmVerifyFailed", "verify"), ("VllmRolledBack", "rollback"), ("VllmRevertedItself", "revert")):
    CASES[f"a {kind} setback, during a reload"] = (alert, True, "none", [(f"{SETBACK} {kind}", "0x9 1700x28 stale")])
    CASES[f"a {kind} setback, and then a pass"] = (alert, False, "none", [(f"{SETBACK} {kind}", "1700x38 0 0")])


def promtool(*arguments):
    done = subprocess.run(
        [CHECKOUT / ".venv-prometheus/promtool", *arguments], capture_output=True, text=True, check=False
    )
    return done.returncode, done.stdout + done.stderr


@pytest.mark.system
def test_promtool_accepts_them():
    status, said = promtool("check", "rules", "--lint-fatal", RULES)
    assert status == 0, said


@pytest.mark.system
@pytest.mark.parametrize(("alert", "fires", "speculative", "series"), CASES.values(), ids=CASES)
def test_an_alert_fires_once_or_not_at_all(alert, fires, speculative, series, tmp_path):
    target = f'job="vllm", instance="gpu1/0", host="gpu1", replica="0", speculative="{speculative}"'
    names = [name for name, _values in series]
    given = []
    for number, (name, values) in enumerate(series):
        own = f', engine="{names[:number].count(name)}", model_name="m"' if name.startswith("vllm:") else ""
        metric, _space, kind = name.partition(" ")
        own += f', kind="{kind}"' * bool(kind)
        given.append({"series": f"{metric}{{{target}{own}}}", "values": values.strip()})
    firing = f'count by (host) (ALERTS{{alertname="{alert}", alertstate="firing"}})'
    expected = [{"labels": '{host="gpu1"}', "value": 1}] * fires
    case = {"input_series": given, "promql_expr_test": [{"expr": firing, "eval_time": "40m", "exp_samples": expected}]}
    (tmp_path / "case.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [{"interval": "1m", **case}]}))

    status, said = promtool("test", "rules", tmp_path / "case.yml")

    assert status == 0, said


def test_each_alert_has_both_cases_and_a_row_in_the_manual():
    assert {case[:2] for case in CASES.values()} == {(alert, fires) for alert in ALERTS for fires in (True, False)}
    assert set(re.findall(r"^\| `(Vllm\w+)`", (CHECKOUT / "docs/monitoring.md").read_text(), re.MULTILINE)) == set(
        ALERTS
    )


@needs_data
@pytest.mark.parametrize(("page", "lacks"), [("cpu-0.32.0-ngram", set()), ("h200-0.26.0", {DRAFTS, ACCEPTED})])
def test_real_servers_show_the_metrics(page, lacks):
    used = set(re.findall(r'([\w:]+)\{job="vllm"', RULES.read_text())) - {"up"}
    shown = set(re.findall(r"^[\w:]+", (DATA / f"metrics/{page}.txt").read_text(), re.MULTILINE))
    assert (len(used), used - shown) == (5, lacks)


def test_the_dashboards_panels_do_not_overlap_and_pivots_are_marked():
    cells = [
        (x, y)
        for at in (panel["gridPos"] for panel in dashboard.read()["panels"])
        for x in range(at["x"], at["x"] + at["w"])
        for y in range(at["y"], at["y"] + at["h"])
    ]
    assert len(cells) == len(set(cells))
    assert "modelops_vllm_switch_timestamp_seconds" in dashboard.queries()["Pivots"][0]


@needs_data
def test_a_real_server_shows_the_dashboards_metrics():
    used = set(re.findall(r"vllm:\w+", str(dashboard.queries())))
    shown = set(re.findall(r"^[\w:]+", (DATA / "metrics/cpu-0.32.0-ngram.txt").read_text(), re.MULTILINE))
    assert (len(used), used - shown) == (8, set())
