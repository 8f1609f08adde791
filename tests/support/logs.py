"""Made-up logs in the forms that vLLM writes."""

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB"
TRACEBACK = "Traceback (most recent call last):"
WRAPPER = "(APIServer pid=5) RuntimeError: Engine core initialization failed. See root cause above."
STARTED = "(APIServer pid=5) INFO:     Application startup complete."
ANSWERED = '(APIServer pid=5) INFO:     127.0.0.1:1 - "GET /health HTTP/1.1" 200 OK'
CORE, WORKER, OTHER_WORKER = "EngineCore pid=7", "Worker_TP0 pid=8", "Worker_TP1 pid=9"


def said(process, *lines, level="ERROR"):
    """With no level, the lines went straight to the output."""
    logger = f"{level} 01-02 03:04:05 [x.py:9] " if level else ""
    return [f"({process}) {logger}{line}" for line in lines]


def frame(function, file="x.py"):
    return f'  File "{file}", line 1, in {function}'


def core_failed(*lines):
    return said(CORE, "EngineCore failed to start.", TRACEBACK, *lines)


def worker_failed(process, *lines):
    return said(process, "WorkerProc hit an exception.", TRACEBACK, *lines)


def failed_start(*lines):
    return [*core_failed(*lines), WRAPPER]
