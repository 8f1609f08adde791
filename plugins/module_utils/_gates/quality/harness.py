"""lm-eval, in an environment of its own, so that it asks nothing of an engine's packages."""

from __future__ import annotations

import inspect
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..._base import commands, fs
from ..._base.errors import Refusal
from ..._base.progress import Report, duration
from ..._engine.uv import Uv
from . import driver
from .results import Result

REQUIREMENT = "lm-eval[api]==0.4.13"
ENVIRONMENT, DATA = "cache/lm-eval", "cache/lm-eval-data"
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}
# Without these a download would not find its way. Nothing else of root's environment reaches the service account.
PASSED_ON = ("http_proxy", "https_proxy", "no_proxy", "ssl_cert_file", "hf_endpoint", "hf_hub_disable_xet")
NO_DATA = "Check the tasks' names. On a closed network, docs/accuracy.md says how to bring their data in."
CUT_OFF = "See the server's journal. The next run goes on where this one stopped."


class Harness:
    def __init__(self, host_dir: Path, user: str | None) -> None:
        self.folder, self.data, self.user = host_dir / ENVIRONMENT, host_dir / DATA, user
        # Now, since the module's files are gone by the time that background work needs them.
        self.program = inspect.getsource(driver)

    def install(self, uv: Uv, report: Report) -> bool:
        stamp = self.folder / "requirements.txt"
        if fs.read_text(stamp) == REQUIREMENT:
            return False
        report("installing lm-eval")
        shutil.rmtree(self.folder, ignore_errors=True)
        uv.create(self.folder, sys.executable)
        uv.install_with_dependencies(self.folder, REQUIREMENT)
        fs.write(stamp, REQUIREMENT)
        return True

    def fetch(self, job: Mapping[str, Any], hub: str | None) -> None:
        """Loads the tasks, which downloads their data."""
        given = {name: value for name, value in os.environ.items() if name.lower() in PASSED_ON}
        list(self._events({**job, "url": ""}, {**given, **({"HF_ENDPOINT": hub} if hub else {})}, NO_DATA))

    def evaluate(self, job: Mapping[str, Any], report: Report) -> Result:
        began, count, answered = time.monotonic(), 0, 0
        tasks: dict[str, Any] = {}
        for event in self._events(job, OFFLINE, CUT_OFF):
            count, tasks = event.get("count", count), event.get("tasks", tasks)
            if answered := answered + event.get("answered", 0):
                left = (time.monotonic() - began) / answered * (count - answered)
                report(f"{answered} of {count} questions answered, about {duration(left)} left")
        return {"seconds": round(time.monotonic() - began, 1), "tasks": tasks}

    def _events(self, job: Mapping[str, Any], variables: Mapping[str, str], remedy: str) -> Iterator[dict[str, Any]]:
        self.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        env = {"PATH": os.defpath, "HOME": str(self.data), "TQDM_DISABLE": "1", **variables}
        argv, account = (
            [f"{self.folder}/bin/python", "-I", "-c", self.program],
            commands.as_user(self.user, str(self.data)),
        )
        with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+", errors="replace") as log:
            json.dump(job, given)
            given.seek(0)
            with subprocess.Popen(argv, stdin=given, stdout=subprocess.PIPE, stderr=log, env=env, **account) as process:
                yield from map(json.loads, process.stdout or ())
            if process.returncode:
                log.seek(0)
                lines = log.read().splitlines()
                answers = [line.partition("Response text: ")[2] for line in lines if "Response text: " in line]
                raise Refusal(f"lm-eval stopped: {' '.join([*lines[-1:], *answers[-1:]])[:1000]}", remedy)
