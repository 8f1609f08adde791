"""What the fit keeps out of the KV cache besides the weights."""

import re

import pytest
from support.fits import fit
from support.samples import LLAMA
from support.shapes import SHAPES

from lab.benchmarks.logged_starts import errors


def part(name, config=LLAMA, layout="tp1", hardware="8x-h200", **more):
    """In GiB, from the arithmetic."""
    found = re.search(rf"([\d.]+) {name}", " ".join(fit(config, layout, hardware, **more)["arithmetic"]))
    return float(found[1]) if found else 0


def test_only_cards_that_reduce_together_keep_buffers_for_it():
    assert [part("outside torch", layout=each) for each in ("tp1", "tp1-pp4", "tp2", "tp2-pp2")] == [0.25, 0.25, 2, 2]


@pytest.mark.parametrize(
    ("more", "sizes"),
    [
        ({}, 51),
        ({"serve": {"max-num-seqs": 8}}, 5),
        ({"serve": {"max-num-seqs": 8, "speculative-config": {"method": "ngram", "num_speculative_tokens": 3}}}, 11),
        ({"serve": {"max-cudagraph-capture-size": 64}}, 11),
        ({"serve": {"compilation-config": {"cudagraph_capture_sizes": [1, 2]}}}, 2),
        ({"hardware": "8x-b200"}, 83),
        ({"hardware": "8x-b200", "version": "0.24.0"}, 51),
    ],
)
def test_cuda_graphs_grow_with_the_number_of_batch_sizes(more, sizes):
    assert part("CUDA graphs", **more) == pytest.approx((0.6 + 32 * 0.012) * (0.15 + 0.85 * sizes / 51), abs=0.01)


@pytest.mark.parametrize("serve", [{"enforce-eager": True}, {"compilation-config.cudagraph_mode": "NONE"}])
def test_graphs_that_are_turned_off_take_nothing(serve):
    assert part("CUDA graphs", serve=serve) == 0


def test_hybrid_models_got_the_new_model_runner_late():
    assert [part("CUDA graphs", each, version="0.27.0") > 0 for each in (LLAMA, SHAPES["qwen3_5"])] == [False, True]


def test_dspark_without_a_draft_loads_the_layers_for_prediction():
    def held(speculation):
        return fit("zai-org/GLM-5-FP8", "tp8", serve={"speculative-config": speculation})["weights_gib_per_gpu"]

    assert held({"method": "dspark"}) == held({"method": "mtp"}) > held({"method": "ngram"})


def test_figures_that_others_logged():
    found = list(errors())
    assert [each.label for each in found if abs(each.gib or 0) > 1.5] == ["qwen3.8-27b rtx-pro-6000 tp1 0.27.0"]
    assert {each.label.split()[0] for each in found if abs(each.token or 0) > 0.005} == {"deepseek-v4-flash"}
    assert max(abs(each.token or 0) for each in found) < 0.05
