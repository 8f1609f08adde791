"""Runs a model's code under bubblewrap: no network, none of the host's data, and little time or memory."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO

from ..._base.errors import Refusal

SECONDS = 10
NOBODY = 65534
IN_MEMORY = "/dev/shm"  # noqa: S108

# Runs first inside the sandbox. Root is exempt from the limit on processes, so it stops being root.
# Through ctypes, code could hoard System V shared memory, which none of the limits counts.
CONFINE = f"""
import os, resource, sys
if os.getuid() == 0:
    os.setgroups([]); os.setgid({NOBODY}); os.setuid({NOBODY})
for limit, value in dict(AS=512 << 20, CPU={SECONDS}, NPROC=0, FSIZE=1 << 20, CORE=0, NOFILE=64).items():
    resource.setrlimit(getattr(resource, "RLIMIT_" + limit), (value, value))
def refuse_ctypes(event, _):
    if event.startswith("ctypes."):
        raise PermissionError(event)
sys.addaudithook(refuse_ctypes)
print("confined", flush=True)
"""


class Unavailable(Refusal):
    """This host cannot make a sandbox. The code was not run."""

    def __init__(self, why: str) -> None:
        super().__init__(
            f"There is no sandbox to run the model's code in: {why.rstrip('.')}.",
            "Install bubblewrap and let it create namespaces, which a container may forbid."
            " Where that is impossible, list the smoke settings' `checks` without code and stream.",
        )


def run(program: str) -> str:
    """What the program printed before it ended or was stopped."""
    with _output_file() as output:
        try:
            subprocess.run(
                _command(),
                input=(CONFINE + program).encode(),
                stdout=output,
                stderr=output,
                env={"PATH": os.environ.get("PATH", os.defpath)},
                timeout=SECONDS,
                check=False,
            )
        except OSError as error:
            raise Unavailable(f"bwrap could not be run: {error.strerror}") from error
        except subprocess.TimeoutExpired:
            pass
        output.seek(0)
        before, confined, printed = output.read().decode(errors="replace").partition("confined\n")
    if not confined:
        raise Unavailable(before.strip()[-300:] or "bwrap ran nothing")
    return printed


def _output_file() -> IO[bytes]:
    """A file, so that the limit on file size bounds it, and in memory, so that a rollback needs no disk."""
    try:
        if hasattr(os, "memfd_create"):  # not in a Python built for old C libraries, such as conda's
            return open(os.memfd_create("output"), "w+b")
        return tempfile.TemporaryFile(dir=IN_MEMORY)
    except OSError as error:
        raise Unavailable(f"no file could be made for its output: {error.strerror}") from error


def _command() -> list[str]:
    prefix = Path(sys.base_prefix).resolve()
    argv = ["bwrap", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    argv += ["--unshare-pid", "--unshare-ipc", "--unshare-uts"]
    if os.geteuid() == 0:
        # bwrap's own --unshare-net raises a loopback interface, which root in a container may not.
        argv = ["unshare", "--net", *argv, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    else:
        argv += ["--unshare-net"]
    python = Path(sys.executable).resolve()
    for path in (Path("/usr/lib"), Path("/usr/lib64"), Path("/lib"), Path("/lib64"), prefix / "lib", python):
        for parent in reversed(path.parents):
            argv += ["--dir", str(parent)]  # left to bwrap, these would be closed to all but root
        argv += ["--ro-bind-try", str(path), str(path)]
    return [*argv, "--remount-ro", "/", "--setenv", "LD_LIBRARY_PATH", str(prefix / "lib"), str(python), "-ISB", "-"]
