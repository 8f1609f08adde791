import json
import tracemalloc

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._diagnose.reader import cure_for, diagnose
from ansible_collections.modelops.vllm.plugins.module_utils._diagnose.rules import RULES
from support import DATA, needs_data

CORE = "(EngineCore pid=7) ERROR 01-02 03:04:05 [core.py:9] "
WRAPPER = "(APIServer pid=5) RuntimeError: Engine core initialization failed. See root cause above."
STARTED = "(APIServer pid=5) INFO:     Application startup complete."
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB"

# The kinds that no public report's lines cover.
LINES = {
    "weights_do_not_fit": "Failed to load model - not enough GPU memory.",
    "too_few_gpus": "ValueError: World size (8) is larger than the number of available GPUs (4)",
    "context_too_long": "Value error, max_model_len (9) is greater than the derived max_model_len (8)",
    "unsupported_quantization": "ValueError: Unknown quantization method: x.",
    "unsupported_speculative_method": "NotImplementedError: Unsupported speculative method: 'mtp'",
    "missing_weights": "RuntimeError: Cannot find any model weights with x",
    "sampler_warmup_oom": "RuntimeError: CUDA out of memory occurred when warming up sampler with 9 dummy requests.",
}


def failed_start(*lines):
    return "\n".join(
        [
            CORE + "EngineCore failed to start.",
            CORE + "Traceback (most recent call last):",
            *(CORE + line for line in lines),
            WRAPPER,
        ]
    )


def reports():
    loaded = json.loads((DATA / "failures.json").read_text())
    return loaded if isinstance(loaded, list) else loaded["failures"]


@pytest.mark.parametrize(("kind", "line"), LINES.items())
def test_the_root_error_is_named_and_not_its_wrapper(kind, line):
    found = diagnose(failed_start(line))
    assert (found["kind"], found["evidence"]) == (kind, line)


@pytest.mark.parametrize(
    ("frame", "kind"),
    [
        ("_dummy_sampler_run", "sampler_warmup_oom"),
        ("load_model", "weights_do_not_fit"),
        ("_allocate_kv_cache", "kv_cache_does_not_fit"),
        ("forward", "runtime_oom_sparse_attention"),
    ],
)
def test_an_out_of_memory_is_told_apart_by_where_it_happened(frame, kind):
    assert diagnose(failed_start(f'  File "x.py", line 1, in {frame}', OOM))["kind"] == kind
    assert cure_for(kind) == ({"max-num-seqs": 256} if kind == "sampler_warmup_oom" else {})


def test_a_failure_without_a_rule_is_unknown_with_its_root_error():
    survived = "ImportError: optional thing\nINFO 01-02 03:04:05 [x.py:1] Loading weights took 1 seconds\n"
    warned = "WARNING 01-02 03:04:05 [x.py:1] Failed to connect to NVIDIA artifactory\n"
    found = diagnose(survived + warned + failed_start("ZeroDivisionError: division by zero"))
    assert (found["kind"], found["evidence"]) == ("unknown", "ZeroDivisionError: division by zero")


@pytest.mark.parametrize(
    "log",
    [
        "",
        "INFO 01-02 03:04:05 [x.py:1] vLLM is using nccl==2.28.9",
        f"WARNING 01-02 03:04:05 [x.py:1] Failed to connect to NVIDIA artifactory\n{STARTED}",
        f"{STARTED}\nINFO 01-02 03:04:05 [logger.py:1] Received request: prompt: 'why {OOM}?'",
        f'{STARTED}\n{CORE}ValueError: a bad request\nINFO:     127.0.0.1:1 - "GET /health HTTP/1.1" 200 OK',
    ],
)
def test_a_healthy_log_is_never_flagged(log):
    assert diagnose(log) == {"kind": None, "evidence": None, "remedy": None}


def test_a_normal_line_names_a_hang_only_when_the_log_stops_there():
    log = "INFO 01-02 03:04:05 [x.py:1] vLLM is using nccl==2.28.9\n"
    assert diagnose(log, stalled=True)["kind"] == "nccl_p2p_hang"
    assert diagnose(log + "loading\n" * 20, stalled=True)["kind"] is None


def test_a_huge_log_is_read_in_bounded_memory():
    log = f"{CORE}noise\n" * 20_000 + "x" * 30_000_000 + "\n" + failed_start(OOM)
    tracemalloc.start()
    try:
        assert diagnose(log)["evidence"] == OOM
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


@needs_data
def test_every_line_that_proves_a_reported_failure_gets_its_kind():
    lines = [
        (report["kind"], line) for report in reports() if report["lines_prove_failure"] for line in report["log_lines"]
    ]
    assert [(diagnose(line)["kind"], line) for _, line in lines] == lines
    by_line_alone = {rule.kind for rule in RULES if not (rule.on_stall or rule.within)}
    assert by_line_alone <= {kind for kind, _ in lines} | set(LINES)


@needs_data
@pytest.mark.parametrize(
    ("name", "kind", "evidence"),
    [
        ("h200-healthy-cold", None, ""),
        ("h200-healthy-minimax-30-layers", None, ""),
        ("h200-context-too-long", "kv_cache_too_small", "estimated maximum model length is 29184"),
        ("h200-minimax-mtp-refused", "unsupported_speculative_method", "'mtp'"),
        ("cpu-healthy-then-dead-on-first-request", "unknown", "KeyError: 'chatcmpl"),
    ],
)
def test_whole_logs_of_real_servers(name, kind, evidence):
    found = diagnose((DATA / "logs" / f"{name}.log").read_text())
    assert found["kind"] == kind
    assert evidence in (found["evidence"] or "")
