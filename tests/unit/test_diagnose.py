"""Which line of a log is the cause, whatever else is written around it."""

import tracemalloc

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.diagnose.lines import LONGEST_LINE, LONGEST_TEXT
from ansible_collections.modelops.vllm.plugins.module_utils._gates.diagnose.reader import diagnose
from hypothesis import given
from hypothesis import strategies as st
from support import DATA, needs_data
from support.logs import (
    ANSWERED,
    CORE,
    OOM,
    OTHER_WORKER,
    STARTED,
    TRACEBACK,
    WORKER,
    WRAPPER,
    core_failed,
    failed_start,
    frame,
    said,
    worker_failed,
)

BUG = "ZeroDivisionError: division by zero"
DIED = "Worker proc VllmWorker-0 died unexpectedly (exit code: -9), shutting down executor."
DEAD = "vllm.v1.engine.exceptions.EngineDeadError: EngineCore encountered an issue."
FATAL = "EngineCore encountered a fatal error."
NCCL = "RuntimeError: NCCL error: unhandled system error"
READ_ONLY = "OSError: [Errno 30] Read-only file system: '/cache'"
NEW_RUN = "(APIServer pid=15) INFO 01-02 03:05:00 [x.py:1] non-default args: {}"
NO_KERNELS = said(CORE, "FlashInfer's precompiled kernels are missing", level="WARNING")


def verdict(log, **how):
    found = diagnose(log, **how)
    return found["kind"], found["evidence"]


@pytest.mark.parametrize(
    "before",
    [
        ["ImportError: optional thing", *said(CORE, "Loading weights took 1 seconds", level="INFO")],
        NO_KERNELS,
        said(CORE, TRACEBACK, frame("save"), READ_ONLY),
        said(CORE, TRACEBACK, frame("autotune"), OOM),
        said(CORE, TRACEBACK, frame("autotune"), OOM, level="WARNING"),
        said(CORE, "Exception ignored in: <function f>", TRACEBACK, frame("f"), "KeyError: 1", level=""),
        worker_failed(OTHER_WORKER, frame("barrier"), "RuntimeError: [gloo] Connection closed by peer [127.0.0.1]:9"),
    ],
)
@pytest.mark.parametrize(
    "after",
    [
        [],
        said(WORKER, TRACEBACK, frame("f"), "AttributeError: 'ShmRingBuffer' object has no attribute 'shared_memory'"),
        ["Fatal Python error: Segmentation fault"],
        said(CORE, DIED),
    ],
)
def test_a_failure_without_a_rule_is_unknown_with_its_root_error(before, after):
    assert verdict([*before, *failed_start(frame("f"), "    x = 1 / 0", BUG), *after]) == ("unknown", BUG)


@pytest.mark.parametrize(
    "echo",
    ["RuntimeError: cancelled", "RuntimeError: Executor failed.", "TimeoutError: RPC call to f timed out.", NCCL, BUG],
)
def test_what_follows_a_workers_death_is_its_echo(echo):
    log = [*NO_KERNELS, STARTED, *said(CORE, "ValueError: a bad request", DIED, FATAL, TRACEBACK, frame("f"), echo)]
    found = diagnose([*log, DEAD, "INFO:     Application shutdown complete."])
    assert (found["kind"], found["evidence"], "Xid" in found["remedy"]) == ("exit_zero_after_crash", DIED, True)


@pytest.mark.parametrize(
    ("last_words", "kind"),
    [
        (worker_failed(WORKER, frame("execute_model"), OOM), "runtime_oom"),
        (["!!!!!!! Segfault encountered !!!!!!!"], "native_crash"),
        (["terminate called", "  what():  CUDA error: misaligned address"], "cuda_kernel_fault"),
        (["Jan 02 03:04:05 gpu1 kernel: Out of memory: Killed process 8 (VLLM::Worker)"], "host_oom"),
    ],
)
def test_a_worker_that_said_why_it_died_is_believed(last_words, kind):
    assert (
        diagnose([STARTED, *last_words, *said(CORE, DIED, FATAL, TRACEBACK, "RuntimeError: cancelled")])["kind"] == kind
    )


DEATHS = [
    said(CORE, DIED),
    said(CORE, FATAL),
    said("APIServer pid=5", DEAD),
    said("APIServer pid=5", "[shutdown] MPClient: engine core exited unexpectedly; starting cleanup", level="WARNING"),
    ["Jan 02 03:04:05 gpu1 systemd[1]: vllm.service: Main process exited, code=killed, status=9/KILL"],
    said("APIServer pid=5", "RuntimeError('Engine process (pid 7) died.')"),
    said("APIServer pid=5", "Words that no version has used yet.", level="CRITICAL"),
    [WRAPPER],
]


@pytest.mark.parametrize("death", DEATHS)
@pytest.mark.parametrize("after", [[], [ANSWERED], [STARTED, ANSWERED], [NEW_RUN, STARTED], ["ExecMainStatus=0"]])
def test_a_log_in_which_the_engine_died_is_never_healthy(death, after):
    kind, evidence = verdict([STARTED, *death, *after])
    assert kind in ("exit_zero_after_crash", "unknown")
    assert death[0].endswith(evidence)


def test_the_last_run_that_failed_is_the_one_explained():
    assert verdict([*failed_start(OOM), NEW_RUN, *failed_start(BUG), NEW_RUN, STARTED]) == ("unknown", BUG)


def test_the_tracebacks_of_two_workers_do_not_mix():
    first = worker_failed(WORKER, frame("capture_model"), frame("f"), OOM)
    second = worker_failed(OTHER_WORKER, frame("load_model"), frame("f"), NCCL)
    assert verdict([line for pair in zip(second, first) for line in pair]) == ("cuda_graph_oom", OOM)


def test_nor_does_a_logged_traceback_with_the_one_that_its_process_prints():
    logged = core_failed(frame("capture_model"), frame("f"), OOM)
    printed = said(CORE, "Process EngineCore:", "", TRACEBACK, frame("run"), BUG, level="")
    assert verdict([line for pair in zip(logged, printed) for line in pair]) == ("cuda_graph_oom", OOM)


def test_a_workers_error_is_kept_while_the_api_server_still_answers():
    timeout = said(CORE, FATAL, TRACEBACK, "TimeoutError: RPC call to execute_model timed out.")
    assert verdict([STARTED, *worker_failed(WORKER, BUG), ANSWERED, ANSWERED, *timeout]) == ("unknown", BUG)


def test_an_echo_that_quotes_the_error_counts_only_without_the_error():
    echo = core_failed(frame("determine_available_memory"), f"RuntimeError: Worker failed with error '{OOM}'")
    assert verdict([*echo, *worker_failed(WORKER, frame("profile_run"), OOM)]) == ("profiling_oom", OOM)
    assert diagnose(echo)["kind"] == "profiling_oom"


@pytest.mark.parametrize(
    "error", ["ConnectionResetError: [Errno 104] Connection reset by peer", "RuntimeError: heron initialization failed"]
)
def test_an_error_that_looks_like_an_echo_is_the_cause_if_it_stands_alone(error):
    assert verdict([TRACEBACK, frame("f"), error]) == verdict(failed_start(error)) == ("unknown", error)


@pytest.mark.parametrize(
    ("lines", "evidence"),
    [
        (['    raise ValueError("No available memory for the cache blocks" + x)', BUG], BUG),
        (["    assert heads > 0", "           ^^^^^^^^^", "AssertionError"], "AssertionError\nassert heads > 0"),
        (["heron.Unhappy: no fish"], "heron.Unhappy: no fish"),
        (
            ["ValidationError: 1 validation error for ModelConfig", "  Value error, no fish", "    For further"],
            "ValidationError: 1 validation error for ModelConfig\nValue error, no fish",
        ),
    ],
)
def test_the_evidence_is_the_error_with_its_reason_and_never_source_code(lines, evidence):
    assert verdict(failed_start(frame("f"), *lines)) == ("unknown", evidence)


@pytest.mark.parametrize(
    "prefix",
    [
        "Jan 02 03:04:05 gpu1 vllm[5]: ",
        "2026-01-02T03:04:05+0000 gpu1 vllm[5]: ",
        "2026-01-02T03:04:05.123456789Z ",
        "vllm-1  | ",
        "^[[1;36m(my-job, pid=2)^[[0;0m ",
        "[pod/vllm-0/server] ",
        "\x1b[1;36m",
        "Loading:  50%|#####     | 1/2 [00:01<00:01]",
    ],
)
def test_what_a_collector_puts_in_front_changes_nothing(prefix):
    log = "\r\n".join(prefix + line for line in failed_start(frame("load_model"), "    f()", OOM))
    assert verdict(log) == ("weights_do_not_fit", OOM)


@pytest.mark.parametrize(
    "log",
    [
        [],
        said(CORE, "vLLM is using nccl==2.28.9", level="INFO"),
        [*NO_KERNELS, STARTED],
        [*said(CORE, TRACEBACK, frame("autotune"), OOM), STARTED],
        [STARTED, f"INFO 01-02 03:04:05 [logger.py:1] Received request: prompt: 'why {said(CORE, DIED, OOM)}?'"],
        [STARTED, *said(CORE, "ValueError: a bad request"), ANSWERED],
        [STARTED, "INFO:     Shutting down", "Exception ignored in: <f>", TRACEBACK, frame("f"), BUG],
        [STARTED, "INFO [shutdown] API server: shutdown triggered", *said("APIServer pid=5", TRACEBACK, DEAD)],
        [STARTED, "ERROR:    Exception in ASGI application", TRACEBACK, frame("f"), "    f()", BUG],
        [STARTED, "vllm.service: Main process exited, code=killed, status=15/TERM", "ExecMainStatus=0"],
    ],
)
def test_a_healthy_log_is_never_flagged(log):
    assert diagnose(log) == {"kind": None, "evidence": None, "remedy": None}


def test_a_normal_line_names_a_hang_only_when_the_log_stops_there():
    log = [*NO_KERNELS, *said(CORE, "vLLM is using nccl==2.28.9", level="INFO")]
    assert diagnose(log, stalled=True)["kind"] == "nccl_p2p_hang"
    assert diagnose(log[1:] + ["loading"] * 20, stalled=True)["kind"] is None


def test_a_huge_log_is_read_in_bounded_memory():
    noise = [line for pid in range(3000) for line in said(f"Worker pid={pid}", f"KeyError: {pid}")]
    log = "\n".join([*noise, "x" * 30_000_000, *failed_start(OOM)])
    tracemalloc.start()
    try:
        assert diagnose(log)["evidence"] == OOM
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("log", [None, 7, {"stdout": OOM}, [OOM, None], OOM.encode()])
def test_what_is_not_a_log_is_refused(log):
    with pytest.raises(Refusal, match="Give its text"):
        diagnose(log)


def test_a_text_past_the_limit_is_refused():
    with pytest.raises(Refusal, match="more than 64,000,000 characters"):
        diagnose("\n" * (LONGEST_TEXT + 1))


PIECES = [OOM, BUG, NCCL, TRACEBACK, FATAL, STARTED, ANSWERED, NEW_RUN, frame("load_model"), "ValueError:", "  ", "\n"]
PIECES += [
    "Exception ignored in",
    "During handling of the above exception",
    "[rank0]: ",
    "INFO",
    f"({CORE}) ",
    "x" * 3000,
]
NOISE = st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=3).map("".join), max_size=12)


@given(NOISE, st.sampled_from(DEATHS), NOISE)
def test_no_noise_breaks_the_reader_or_hides_a_death(before, death, after):
    found = diagnose([*before, *death, *after])
    assert found["kind"]
    assert found["remedy"]
    assert 0 < len(found["evidence"]) <= 2 * LONGEST_LINE + 1


@needs_data
@pytest.mark.parametrize(
    ("name", "kind", "evidence"),
    [
        ("logs/h200-healthy-cold", None, ""),
        ("logs/h200-healthy-minimax-30-layers", None, ""),
        ("logs/h200-context-too-long", "kv_cache_too_small", "estimated maximum model length is 29184"),
        ("logs/h200-minimax-mtp-refused", "unsupported_speculative_method", "'mtp'"),
        ("logs/cpu-healthy-then-dead-on-first-request", "unknown", "KeyError: 'chatcmpl"),
        ("cases/mamba_blocks", "mamba_cache_too_small", "Mamba cache blocks (939)"),
        ("cases/jit_link_error", "jit_compile_failed", "cannot find -lcudart"),
        ("cases/worker_died", "exit_zero_after_crash", "VllmWorker-0 died unexpectedly"),
    ],
)
def test_whole_logs_of_real_servers(name, kind, evidence):
    found = diagnose((DATA / f"{name}.log").read_text())
    assert found["kind"] == kind
    assert evidence in (found["evidence"] or "")
