"""The first release, as the pivot left it."""

import re

import pytest

from lab.client import ask
from lab.gpu_host import journal, module, shell


def test_gpu_facts_agree_with_what_cuda_sees(first, card):
    facts = card()
    program = "import torch; p = torch.cuda.get_device_properties(0); print(p.name, p.total_memory, p.major, p.minor)"

    seen = shell(
        f"CUDA_VISIBLE_DEVICES={facts['uuid']} {first['release']['engine']['path']}/bin/python -Bc '{program}'"
    )

    print(facts)
    name, memory, major, minor = seen.rsplit(maxsplit=3)
    assert (facts["name"], facts["compute_capability"]) == (name, f"{major}.{minor}")
    assert facts["memory_mib"] - facts["memory_reserved_mib"] == pytest.approx(int(memory) / 2**20, rel=0.005)
    assert facts["mig"] is False


def test_a_hardened_unit_serves_from_the_card_that_it_was_pinned_to(first, card, gateway):
    (replica,) = first["replicas"]

    holder = max(card()["holders"], key=lambda each: each["memory_mib"])

    assert holder["unit"] == replica["unit"]
    assert ask(gateway).status == 200
    assert f'"CUDA_VISIBLE_DEVICES={replica["uuids"][0]}"' in shell(f"systemctl cat {replica['unit']}")
    status = dict(re.findall(r"(\w+):\s+(\S+)", shell(f"cat /proc/{holder['pid']}/status")))
    assert (status["NoNewPrivs"], int(status["CapBnd"], 16), status["Seccomp"]) == ("1", 0, "2")
    assert status["Uid"] == shell(f"id -u {first['release']['user']}") != "0"
    options = f"findmnt --task {holder['pid']} --noheadings --output VFS-OPTIONS --target"
    assert shell(f"{options} {first['release']['engine']['path']} | tail -1").startswith("ro")


def test_the_engine_was_checked_against_the_card(first):
    found = {check["name"]: check for gate in ("engine", "model") for check in first["gates"][gate]}

    print(*(f"{name}: {check['status']}. {check['detail']}" for name, check in found.items()), sep="\n")
    assert found["kernels"]["status"] == "pass"
    assert found["driver"]["status"] in ("pass", "warn")
    # An environment that was already there is not inspected as an install is.
    assert first["release"]["engine"]["source"] == first["release"]["engine"]["path"] or (
        found["extension"]["status"] == "pass"
    )


def test_the_fit_predicts_the_kv_cache_of_a_compiled_release(first):
    release = first["release"]
    log = "\n".join(line for _time, line in journal(first["replicas"][0]["unit"]))
    logged = int(re.findall(r"KV cache size: ([\d,]+) tokens", log)[-1].replace(",", ""))

    fit = module(
        "vllm_fit",
        model=release["snapshots"][0]["path"],
        hardware=module("gpu_facts"),
        gpus=first["replicas"][0]["gpus"],
        serve=release["serve"],
        engine_version=release["engine"]["version"],
    )

    error = (fit["kv_tokens"] - logged) * fit["kv_bytes_per_token"] / 2**30
    print(*fit["arithmetic"], f"{logged:,} tokens were logged: an error of {error:+.2f} GiB", sep="\n")
    assert abs(error) <= 1.5
