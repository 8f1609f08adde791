import json
import re

import pytest
from support import DATA, needs_data, run_module, serving, statuses
from support.samples import LLAMA, folder_with, stored_tensors

from lab.checkpoints import STORED, shard

M25, COMMIT = "MiniMaxAI/MiniMax-M2.5", "c" * 40
ON_RTX = {"hardware": "8x-rtx-pro-6000", "serve": {"max-model-len": 131072}}


class HeadersOnly:
    """A Hub that lists one file a page, and serves nothing but ranges."""

    def __init__(self, files):
        self.files, self.requests = files, []

    def __call__(self, request):
        self.requests.append(request.path)
        if "/revision/" in request.route:
            return {"sha": COMMIT}
        if "/tree/" in request.route:
            page = int(request.path.partition("cursor=")[2] or 0)
            link = {"Link": f'<https://hub.example.com/tree?cursor={page + 1}>; rel="next"'}
            name = list(self.files)[page]
            return 200, [{"type": "file", "path": name, "size": 1}], link if page + 1 < len(self.files) else {}
        last = int(re.fullmatch(r"bytes=0-(\d+)", request.headers["Range"])[1])
        return 206, self.files[request.route.rpartition("/")[2]][: last + 1]


def test_a_hub_id_is_read_by_ranges_once_and_gives_what_a_folder_does(tmp_path):
    config, tensors = STORED[M25]["config"], stored_tensors(M25)
    # The second header is longer than the first request.
    padding = {f"model.layers.1.mlp.experts.{n}.w1.weight_scale": 0 for n in range(4000)}
    files = {"config.json": json.dumps(config).encode(), "consolidated.safetensors": b""}
    files |= {f"model-{n}.safetensors": shard(part, with_data=False) for n, part in enumerate([tensors, padding])}
    hub = HeadersOnly(files)
    with serving(hub) as endpoint:
        first = run_module("vllm_fit", model=M25, endpoint=endpoint, cache_dir=tmp_path / "cache", **ON_RTX)
    again = run_module(
        "vllm_fit", model=M25, revision=COMMIT, endpoint=endpoint, cache_dir=tmp_path / "cache", **ON_RTX
    )
    local = run_module("vllm_fit", model=folder_with(tmp_path / "model", config, tensors), **ON_RTX)

    assert (first["fits"], first["layout"], first["weights_gib_per_gpu"], first["confidence"]) == (
        True,
        "tp4",
        53.72,
        "high",
    )
    assert first["arithmetic"] == again["arithmetic"] == local["arithmetic"]
    assert sum("model-1" in path for path in hub.requests) == 2


def test_a_layout_that_does_not_fit_fails_with_its_figures_unless_waived(tmp_path):
    given = {"model": folder_with(tmp_path, STORED[M25]["config"], stored_tensors(M25)), "layout": "tp2", **ON_RTX}
    result, waived = run_module("vllm_fit", **given), run_module("vllm_fit", **given, waive=["memory"])
    assert (result["failed"], result["fits"], result["kv_bytes_per_token"]) == (True, False, 126976)
    assert (waived.get("failed"), waived["fits"], statuses(waived)["memory"]) == (None, False, "warn")


def test_without_headers_it_takes_a_total_or_says_that_it_cannot_tell(tmp_path):
    given = {"model": folder_with(tmp_path, LLAMA), "hardware": "2x-h100", "serve": {"tensor_parallel_size": 2}}
    unsure, sized = run_module("vllm_fit", **given), run_module("vllm_fit", **given, weights_bytes=16 << 30)
    assert (unsure["fits"], unsure["kv_bytes_per_token"], statuses(unsure)["memory"]) == (None, 65536, "warn")
    assert (sized["fits"], sized["weights_gib_per_gpu"], sized["confidence"]) == (True, 8, "medium")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "at most 64 MiB"),
        ((200000).to_bytes(8, "little") + b"[" * 200000, "more than 8 levels"),
    ],
    ids=["pointer", "nested"],
)
def test_a_header_past_the_limits_is_refused(tmp_path, content, said):
    (folder_with(tmp_path, LLAMA) / "model.safetensors").write_bytes(content)
    assert said in run_module("vllm_fit", model=tmp_path, hardware="1x-b200")["msg"]


@needs_data
def test_the_reported_start_of_a_hybrid_model_with_too_few_blocks_is_refused():
    given = {"hardware": "1x-rtx-pro-6000", "weights_bytes": 55512452301, "engine_version": "0.1.dev19754"}
    result = run_module("vllm_fit", model=DATA / "cases/hybrid_27b", serve={"gpu-memory-utilization": 0.95}, **given)
    assert (result["fits"], statuses(result)["sequences"]) == (False, "fail")
    assert "Lower max-num-seqs to 512." in result["msg"]


def test_a_draft_that_is_not_there_is_named(tmp_path):
    serve = {"speculative-config": '{"method": "eagle3", "model": "/srv/absent"}'}
    result = run_module("vllm_fit", model=folder_with(tmp_path, LLAMA), hardware="1x-b200", serve=serve)
    assert "The draft cannot be read. /srv/absent" in result["msg"]
