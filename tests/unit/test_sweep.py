import csv
import io
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.wishes import Wishes
from ansible_collections.modelops.vllm.plugins.plugin_utils._report import commands
from ansible_collections.modelops.vllm.plugins.plugin_utils._sweep import (
    outputs,
    results,
    schedule,
    space,
    text_files,
    winners,
)
from ansible_collections.modelops.vllm.plugins.plugin_utils._sweep.points import matched_pairs, pareto
from support import CHECKOUT, DATA, builders, needs_data
from support.samples import point

SMALL = {"layouts": "tp4, tp8-ep, tp2", "speculative": [False, True], "lengths": "1k/1k", "concurrency": "1,2"}
ENGINE = {"id": "e", "version": "0.26.0", "source": "0.26.0", "path": "/e"}
LOCK = {"build": "0.26.0", "variant": "", "packages": ["vllm==0.26.0"], "hashes": {"vllm": ["0" * 64]}}
TOO_SMALL = {"name": "memory", "status": "fail", "detail": "Too small.", "remedy": ""}
ENTRY = """
heron-fp8-b300-vllm-mtp:
  image: vllm/vllm-openai:nightly
  model: MiniMaxAI/MiniMax-M3-MXFP8
  model-prefix: heron
  runner: b300
  precision: fp8
  framework: vllm
  multinode: false
  scenarios:
    fixed-seq-len:
      - isl: 8192
        osl: 1024
        search-space:
          - {tp: 8, conc-start: 4, conc-end: 12, spec-decoding: mtp}
          - {tp: 4, ep: 4, conc-list: [64]}
          - {tp: 8, ep: 8, dp-attn: true, conc-start: 128, conc-end: 128}
"""


def arms(searched):
    return {
        (str(arm.layout), arm.speculative): [each.concurrency for each in shapes]
        for arm, shapes in searched.arms.items()
    }


def host(searched, hardware="8x-b300", refused=(), points=(), model="minimax-m3"):
    gpus = Hardware.parse(hardware).gpus
    wishes = Wishes({"model": model, "speculative": searched.speculates})
    spec = wishes.spec(builders.observed(gpus=gpus), builders.record())
    spec = replace(spec, snapshots=tuple(replace(each, commit="c" * 40) for each in spec.snapshots))
    view = schedule.trials(searched, spec, ENGINE, gpus)
    fits = [{"checks": [TOO_SMALL] * (trial["label"] in refused)} for trial in view["trials"]]
    return {**view, "fits": fits, "points": list(points), "engine": ENGINE, "gpus": gpus}


def shares(plan):
    return {name: {each["label"]: len(each["shapes"]) for each in share["todo"]} for name, share in plan.items()}


def speed(layout, speculative, concurrency, user, gpu):
    drafting = (
        {"drafts": 10, "acceptance_length": 2.4, "acceptance_by_position": [0.8, 0.6]} if speculative != "none" else {}
    )
    where = {"layout": layout, "tp": int(layout[2]), "input_len": 1024, "output_len": 1024, "concurrency": concurrency}
    return point(**where, **drafting, speculative=speculative, tok_s_user=user, tok_s_gpu=gpu)


POINTS = [
    speed("tp4", "none", 1, 50, 12),
    speed("tp4", "eagle3", 1, 125, 30),
    speed("tp4", "eagle3", 2, 110, 55),
    speed("tp8-ep", "eagle3", 1, 190, 24),
]


def finished(name="gpu1", target=100, points=POINTS, folder=Path("/my results"), unfit=(), noted=()):
    searched = space.find({**SMALL, "serve": {"max-model-len": 9472, "enable-prefix-caching": False}})
    own = host(searched, points=points)
    own["fits"] += [{"checks": [TOO_SMALL] * (trial["label"] in unfit)} for trial in own["trials"]]
    learnt = {"lock": LOCK, "kin": ["gpu1", "gpu7"], "asked": {"engine": "nightly", "revision": ""}, "noted": noted}
    hosts = {name: {**own, **learnt, "left_out": [], "failures": [{"label": "tp2", "reason": "<script>|x"}]}}
    run = results.assemble(searched, hosts, target)
    return {**run, "choices": winners.choices(run, hosts, folder, ["ansible-playbook", "modelops.vllm.pivot"])}


def written(run, under):
    outputs.write(run, folder := outputs.new_folder(run, under))
    return folder


def test_pairs_and_frontier():
    (pair,) = matched_pairs([*POINTS, {**POINTS[0], "concurrency": 2, "host": "another"}])
    assert (pair["concurrency"], pair["user_speedup"], pair["gpu_speedup"]) == (1, 2.5, 2.5)
    beaten = [{**POINTS[2], "tok_s_user": 100}, {**POINTS[2], "tok_s_gpu": 900, "failed": 1}]
    assert [each["tok_s_user"] for each in pareto(POINTS + beaten)] == [190, 125, 110]


@needs_data
def test_the_published_sweep():
    rows = list(csv.DictReader(io.StringIO((DATA / "m3-b300-eagle3.csv").read_text())))
    pairs = matched_pairs(rows)
    assert len(pairs) == 15
    for pair in pairs:
        for what in ("user", "gpu"):
            # The published ratios are of figures that had not yet been rounded to a tenth.
            slack = 0.005 + pair[f"{what}_speedup"] * (
                0.05 / pair[f"tok_s_{what}"] + 0.05 / pair[f"plain_tok_s_{what}"]
            )
            assert pair[f"{what}_speedup"] == pytest.approx(float(pair[f"published_{what}_speedup"]), abs=slack)
    frontier = [(each["tok_s_user"], each["tok_s_gpu"]) for each in pareto(rows)]
    assert frontier == [(195.6, 23.9), (189.5, 45.2), (161.8, 75.8), (118.1, 105.9)]


def test_sizes_multiply_out_and_rows_override():
    rows = [{"tp": "4,8", "ep": [False, True]}, {"tp": 8, "dp_attention": "yes", "concurrency": "4-12"}]
    assert arms(space.find({"lengths": "8K/1k", "concurrency": [1], "rows": rows})) == {
        **{(name, False): [1] for name in ("tp4", "tp4-ep", "tp8", "tp8-ep")},
        ("dp8-ep", False): [4, 8, 12],
    }


def test_an_inferencex_entry_is_taken_as_it_is(tmp_path):
    (path := tmp_path / "master.yaml").write_text(ENTRY)
    searched = space.find(str(path))
    assert arms(searched) == {("tp8", True): [4, 8, 12], ("tp4-ep", False): [64], ("dp8-ep", False): [128]}
    assert searched.serve == {"max-model-len": 9472}
    assert space.find(next(iter(yaml.safe_load(ENTRY).values()))).arms == searched.arms
    path.write_text(ENTRY + ENTRY.replace("heron-fp8", "other"))
    assert space.find(f"{path}#other-b300-vllm-mtp").arms == searched.arms
    with pytest.raises(Refusal, match="It has 2 entries"):
        space.find(str(path))


def test_an_entry_of_agentic_scenarios_is_refused_by_name(tmp_path):
    agentic = "    agentic-coding:\n      - search-space: [{tp: 2, conc-list: [1]}]\n"
    (path := tmp_path / "master.yaml").write_text(ENTRY + agentic)
    assert len(space.find(str(path)).arms) == 3
    path.write_text(ENTRY.partition("    fixed-seq-len")[0] + agentic)
    with pytest.raises(Refusal, match=r"only agentic scenarios \(agentic-coding\), which a sweep does not run"):
        space.find(str(path))


@needs_data
def test_a_published_entry_of_agentic_scenarios():
    with pytest.raises(Refusal, match="only agentic scenarios"):
        space.find(str(DATA / "cases/inferencex_agentic_only.yml"))


@pytest.mark.parametrize("path", sorted((CHECKOUT / "sweeps").iterdir()), ids=lambda path: path.stem)
def test_the_examples_expand(path):
    searched = space.find(path.stem)
    assert len(host(searched, model=searched.model)["trials"]) == len(searched.arms)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"concurrency": [1, 0]}, "'0' is not a concurrency"),
        ({"concurency": 1}, "Did you mean 'concurrency'"),
        ({"rows": [{}, {"layout": "tp1"}]}, "In row 2.*Did you mean 'layouts'"),
        ({"layouts": []}, "It is empty"),
        ({"rows": []}, "It is empty"),
        ({"lengths": "1k"}, "not a pair of lengths"),
        ({"layouts": "9xtp1"}, "too many replicas"),
        ({"speculative": "maybe"}, "speculative is 'maybe'"),
        ({"range_ratio": 80}, "range_ratio is 80"),
        ({"prompts": "absent.txt"}, "absent.txt cannot be read"),
        ({"serve": {"max-model-len": "2K"}}, "does not fit in max-model-len 2048 with a chat template"),
    ],
)
def test_a_bad_space_is_refused(changes, said):
    with pytest.raises(Refusal, match=said):
        host(space.find({**SMALL, **changes}))


def test_each_arm_gets_its_own_options():
    trials = {each["label"]: each for each in host(space.find(SMALL))["trials"]}
    plain, drafting = trials["tp4"]["serve"], trials["tp8-ep + eagle3"]["serve"]
    assert (plain["tensor-parallel-size"], "speculative-config" in plain, len(trials["tp4"]["snapshots"])) == (
        4,
        False,
        1,
    )
    assert (drafting["enable-expert-parallel"], drafting["max-cudagraph-capture-size"]) == (True, 2048)


def test_identical_hosts_share_the_layouts_in_pairs_and_another_kind_runs_them_all():
    searched = space.find(SMALL)
    same = host(searched, refused=["tp2", "tp2 + eagle3"])
    plan = schedule.assign(searched, {"a": same, "b": same, "c": same, "other": host(searched, "8x-b200")})
    assert {name: list(share) for name, share in shares(plan).items() if name != "other"} == {
        "a": ["tp4", "tp4 + eagle3"],
        "b": ["tp8-ep", "tp8-ep + eagle3"],
        "c": [],
    }
    assert len(plan["other"]["todo"]) == 6
    assert plan["a"]["left_out"][0] == {"label": "tp2", "reason": "memory: Too small."}


def test_a_layout_resumes_on_the_host_that_began_it():
    searched = space.find({**SMALL, "layouts": "tp4"})
    plan = schedule.assign(searched, {"a": host(searched), "b": host(searched, points=POINTS[:3])})
    assert shares(plan) == {"a": {}, "b": {"tp4": 1}}


def test_a_space_of_which_nothing_fits_is_refused():
    searched = space.find({**SMALL, "layouts": "tp2", "speculative": False})
    with pytest.raises(Refusal, match=r"No layout of the sweep can run on a\. tp2: memory"):
        schedule.assign(searched, {"a": host(searched, refused=["tp2"])})


@pytest.mark.parametrize(("target", "layout"), [(100, "tp4"), (150, "tp8-ep")])
def test_a_target_names_the_layout_and_its_command(target, layout):
    words = shlex.split(finished(target=target)["choices"][0]["command"])
    assert words == [
        *("ansible-playbook", "modelops.vllm.pivot", "--limit", "gpu1,gpu7"),
        *("-e", '{"model": "/my results/winner-b300-1024-1024.yml"}', "-e", f"layout={layout}"),
        *("-e", "speculative=true", "-e", "engine=0.26.0"),
    ]
    assert "no point reaches 200 tok/s/user" in text_files.summary(finished(target=200))


def test_the_winner_ships_the_profiles_settings_and_its_fixes_and_none_of_the_sweeps(tmp_path):
    fixed = [{**each, "fixes": {"max-num-seqs": 256}} for each in POINTS]
    folder = written(run := finished(points=fixed), tmp_path)

    def spec(model):
        return Wishes({"model": model, "speculative": True, "layout": "tp4"}).spec(seen, builders.record())

    seen = builders.observed(gpus=Hardware.parse("8x-b300").gpus)
    shipped, usual = spec(str(folder / run["choices"][0]["file"])), spec("minimax-m3")
    assert shipped.serve == {"max-num-seqs": 256, **usual.serve}
    assert shipped.serve.get("max-model-len") != 9472
    assert (shipped.name, shipped.engine.source, shipped.engine.lock) == ("minimax-m3", "0.26.0", LOCK)
    assert [each.revision for each in shipped.snapshots] == ["c" * 40] * 2
    assert "the sweep's own enable-prefix-caching, max-model-len" in text_files.summary(run)


def test_a_layout_that_fits_only_with_the_sweeps_settings_does_not_win():
    run = finished(unfit=["tp4 + eagle3"])
    assert run["choices"][0]["point"]["layout"] == "tp8-ep"
    assert "tp4 + eagle3 does not fit with the production settings: memory: Too small." in text_files.summary(run)


def test_a_trials_warnings_and_fixes_are_kept_also_from_an_interrupted_run():
    noted = [{"label": "tp4", "fixes": {}, "warnings": ["smoke, drift: It drifts."]}]
    run = finished(points=[POINTS[0], {**POINTS[3], "fixes": {"max-num-seqs": 256}}], noted=noted)
    assert {each["label"]: (each["fixes"], each["warnings"]) for each in run["trials"]} == {
        "tp4": ({}, ["smoke, drift: It drifts."]),
        "tp8-ep + eagle3": ({"max-num-seqs": 256}, []),
    }
    assert "| gpu1 | tp4 | Warning. smoke, drift: It drifts. |" in text_files.summary(run)


def test_the_command_reaches_the_hosts_as_the_sweep_did_and_repeats_no_secret(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("hosts.yml", "vault.yml"):
        (tmp_path / name).touch()
    given = {"remote_user": "ops", "become_ask_pass": True, "extra_vars": ("@vault.yml", "vllm_model_token=hf_x")}

    words = commands.launcher("pivot", given, [str(tmp_path / "hosts.yml")])

    assert words[1:] == [
        *(str(CHECKOUT / "playbooks/pivot.yml"), "-i", "hosts.yml", "--user", "ops", "--ask-become-pass"),
        *("-e", "@vault.yml"),
    ]


def test_a_comparison_drops_no_arm_and_draws_both_runs_in_one_chart(tmp_path):
    other = finished(points=[speed("tp4", "none", 1, 100, 6), speed("tp2", "none", 2, 95, 12)])

    text, page = (
        text_files.compared(finished(), other),
        outputs.write_comparison(finished(), other, tmp_path).read_text(),
    )

    assert "| tp8-ep + eagle3, b300 | - | 190.0 | - | - |" in text
    assert "| tp4 + eagle3, b300 | - | 125.0 | - | - |" in text
    assert "| tp4 + eagle3, b300 | tp2, b300 | 110.0 | 95.0 |" in text
    assert page.count("<figure>") == 1
    legend = re.findall(r"</svg> ([AB]: .*)</li>", page)
    assert legend == [
        f"{each}, b300" for each in ("A: tp4 + eagle3", "A: tp4", "A: tp8-ep + eagle3", "B: tp2", "B: tp4")
    ]
    assert "<script" not in page


def test_the_files_of_a_run_keep_text_as_text(tmp_path):
    run = finished("=cmd<b>")
    folder = written(run, tmp_path)

    assert written(run, tmp_path) != folder
    assert results.load(str(folder)) == run
    assert next(csv.DictReader(io.StringIO((folder / "points.csv").read_text())))["host"] == "'=cmd<b>"
    assert r"Failed. \<script\>\|x |" in (folder / "summary.md").read_text()
    page = (folder / "report.html").read_text()
    assert not re.search(r"<script|<b>|src=|href=", page)
    assert (page.count("<figure>"), "2.50x" in page, "position 2: 60%" in page) == (3, True, True)
    theirs = json.loads((folder / "inferencex.json").read_text())[0]
    fields = (
        "isl",
        "conc",
        "median_ttft",
        "median_intvty",
        "tput_per_gpu",
        "dp_attention",
        "precision",
        "spec_decoding",
    )
    assert [theirs[name] for name in fields] == [1024, 1, 0.09, 80, 300, "false", "mxfp8", "none"]


def test_a_run_without_points_still_has_its_files(tmp_path):
    assert "Failed." in (written(finished(points=[]), tmp_path) / "report.html").read_text()


def test_two_runs_are_compared_by_layout_or_else_at_their_best():
    same, other = (
        finished(points=[each]) for each in (speed("tp4", "none", 1, 100, 6), speed("tp2", "none", 1, 95, 12))
    )
    assert "| tp4, b300 | tp4, b300 | 50.0 | 100.0 | 2.00x | 12.0 | 6.0 | 0.50x |" in text_files.compared(
        finished(), same
    )
    assert "| tp8-ep + eagle3, b300 | tp2, b300 | 190.0 | 95.0 | 0.50x |" in text_files.compared(finished(), other)


@pytest.mark.parametrize(("text", "said"), [("<html>", "is not a sweep's results"), ('{"format": 2}', "has format 2")])
def test_results_that_cannot_be_read(tmp_path, text, said):
    (tmp_path / "results.json").write_text(text)
    with pytest.raises(Refusal, match=said):
        results.load(str(tmp_path))
