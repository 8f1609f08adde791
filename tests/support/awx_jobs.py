"""Runs the templates and the workflow of awx/controller.yml through ansible-runner, as AWX would."""

import hashlib
import itertools
import json
import os
import shutil
import subprocess
from dataclasses import dataclass

import yaml

from lab.drive import environment
from support import CHECKOUT
from support.awx_rules import CREDENTIAL_TYPES, NODES, TEMPLATES, WORKFLOW, injected, launch_faults, questions

TOKEN, KEY = "hf_labTokenThatMustStayHidden", "lab-key-that-must-stay-hidden"
CREDENTIALS = {"Hugging Face token": {"token": TOKEN}, "vLLM API key": {"api_key": KEY}}
SECRETS = (TOKEN, KEY, hashlib.sha256(KEY.encode()).hexdigest())


class Untrusted(yaml.SafeDumper):
    """AWX marks every string from a launch or an artifact, keys too, as not to be templated."""


Untrusted.add_representer(str, lambda dumper, text: dumper.represent_scalar("!unsafe", text))


@dataclass(repr=False)
class Job:
    succeeded: bool
    stdout: str
    artifacts: dict

    def __repr__(self):
        return self.stdout[-6000:]

    @property
    def rows(self):
        return self.artifacts.get("vllm_pivot_report", {})

    @property
    def outcomes(self):
        return [self.rows[host]["outcome"] for host in sorted(self.rows)]


class Controller:
    """`programs` is the bin folder of the execution environment, and `inventory` what an inventory script prints."""

    def __init__(self, folder, programs, inventory):
        self.folder, self.programs, self.inventory = folder, programs, inventory
        self._ids = itertools.count(1)

    def launch(self, name, options="", **answers):
        return self.run(TEMPLATES[name], _answered(TEMPLATES[name], answers), options)

    def rollout(self, after, options="", begin_at="plan", inherited=(), **answers):
        """The jobs that ran, by node. `after` is called as each node ends, and for an approval gives the decision."""
        own = {**WORKFLOW["extra_vars"], **_answered(WORKFLOW, answers)}
        jobs, artifacts, following = {}, dict(inherited), [begin_at]
        while following:
            (name,) = following
            node = NODES[name]
            if "approval_node" in node:
                succeeded = after(name)
            else:
                variables = {**node.get("extra_data", {}), **artifacts, **own}
                jobs[name] = self.run(TEMPLATES[node["unified_job_template"]], variables, options)
                artifacts.update(jobs[name].artifacts)
                succeeded = jobs[name].succeeded
                after(name)
            following = node.get("success_nodes" if succeeded else "failure_nodes", [])
        return jobs

    def run(self, template, variables, options=""):
        """No job of any test may show a secret."""
        number = next(self._ids)
        private = self.folder / f"job-{number}"
        self._lay_out(private, {**variables, "awx_job_id": number}, options, template["credentials"] != [])
        env = {name: value for name, value in environment().items() if name not in ("PWD", "HF_TOKEN", "PYTHONPATH")}
        env.update(PATH=f"{self.programs}:{os.defpath}", ANSIBLE_COLLECTIONS_PATH=str(private / "none"))
        command = [self.programs / "ansible-runner", "run", private, "--ident=job", "-p", template["playbook"]]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600, check=False)
        shutil.rmtree(private / "project")

        kept = {path: path.read_text() for path in (private / "artifacts").rglob("*") if path.is_file()}
        events = [json.loads(text) for path, text in kept.items() if path.parent.name == "job_events"]
        assert events, done
        leaking = [str(path) for path, text in kept.items() if any(secret in text for secret in SECRETS)]
        assert not leaking, f"A secret is in {leaking}"
        published = (each["event_data"]["artifact_data"] for each in events if each["event"] == "playbook_on_stats")
        return Job(done.returncode == 0, done.stdout, next(published, {}))

    def _lay_out(self, private, variables, options, has_credentials):
        listed = subprocess.check_output(["git", "ls-files", "-coz", "--exclude-standard"], cwd=CHECKOUT, text=True)
        for name in filter(None, listed.split("\0")):
            (private / "project" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, private / "project" / name, follow_symlinks=False)
        secrets = {}
        for name, inputs in CREDENTIALS.items() if has_credentials else ():
            secrets.update(injected(CREDENTIAL_TYPES[name], "extra_vars", inputs))
        files = {
            "env/extravars": yaml.dump(variables, Dumper=Untrusted),
            "env/credentials": yaml.dump(secrets, Dumper=Untrusted),
            "env/cmdline": f"-e @{private}/env/credentials {options}",
            "inventory/hosts": f"#!/bin/sh\ncat <<'END'\n{json.dumps(self.inventory)}\nEND\n",
        }
        for name, text in files.items():
            (private / name).parent.mkdir(exist_ok=True)
            (private / name).write_text(text)
        (private / "inventory/hosts").chmod(0o700)


def _answered(template, answers):
    """As a form sends them: a question that was left alone has its default, or is empty."""
    filled = {**{each["variable"]: each.get("default", "") for each in questions(template)}, **answers}
    assert list(launch_faults(template, filled)) == []
    return filled
