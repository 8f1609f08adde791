"""An engine and a model against a host's driver, compilers and prebuilt kernels."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._engine.environment import Environment
from ansible_collections.modelops.vllm.plugins.module_utils._gates.model import cuda_check
from ansible_collections.modelops.vllm.plugins.module_utils._gates.model.kernel_needs import Needs
from ansible_collections.modelops.vllm.plugins.module_utils._host import machine, toolkit
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware

from lab import toolkit as scripted

RTX, B200, B300, H200 = "rtx-pro-6000", "b200", "b300", "h200"
R570, R580, R595 = "570.86.10", "580.95.05", "595.58.03"
FP8 = {"quantization_config": {"quant_method": "fp8"}}
INT4 = {"text_config": {"quantization_config": {"quant_method": "compressed-tensors", "format": "pack-quantized"}}}
NVFP4 = {"quantization_config": {"quant_method": "compressed-tensors", "format": "nvfp4-pack-quantized"}}
MXFP4 = {"quantization_config": {"quant_method": "mxfp4"}}
SPARSE_MLA = {"model_type": "one_that_comes_later", "kv_lora_rank": 512, "index_topk": 2048}
BLOCK_SPARSE = {"text_config": {"sparse_attention_config": {"use_sparse_attention": True}}}
FLASHINFER = {"attention-backend": "FLASHINFER"}
PYTHON, CUBINS, MODULES = "flashinfer_python-0.7.6", "flashinfer_cubin-0.7.6", "flashinfer_jit_cache-0.7.6+cu130"


def program(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def judge(tmp_path, monkeypatch):
    """The checks that do not pass, on a host that has only what the test gives it."""
    monkeypatch.setattr(machine, "PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(toolkit, "DEFAULT_HOME", str(tmp_path / "cuda"))

    def run(card=RTX, driver=R595, nvcc="13.2", config=FP8, *, packages=(PYTHON, CUBINS, MODULES), **more):
        for name in {"gcc", "g++", "Python.h"} - {more.get("lacks")}:
            program(tmp_path / "bin" / name)
        if nvcc:
            program(tmp_path / "cuda/bin/nvcc", scripted.nvcc(nvcc))
        for package in packages:
            (tmp_path / f"engine/lib/python3.12/site-packages/{package}.dist-info").mkdir(parents=True, exist_ok=True)
        hardware = Hardware([{**gpu, "driver": driver} for gpu in Hardware.parse(f"1x-{card}").gpus], {"iommu": None})
        built = {"cuda": "13.2", "targets": "sm_90 sm_100 sm_120", "python_include": tmp_path / "bin"}
        generation = hardware.capability // 10
        needs = Needs(config, more.get("serve", {}), more.get("env", {}), generation, more.get("takes_media", False))
        checks = cuda_check.run(
            hardware, {**built, **more.get("built", {})}, needs, Environment(tmp_path / "engine"), None
        )
        return {each["name"]: each for each in checks if each["status"] != "pass"}

    return run


def statuses(found):
    return {name: each["status"] for name, each in found.items()}


@pytest.mark.parametrize(
    ("given", "objections"),
    [
        ({}, {}),
        ({"driver": R570, "nvcc": "12.9"}, {"driver": "fail"}),
        ({"driver": R570, "nvcc": "12.9", "built": {"cuda": "12.8"}}, {}),
        ({"driver": R570, "built": {"cuda": "12.8"}}, {"compilers": "fail"}),
        ({"driver": "610.1", "built": {"cuda": "14.0"}}, {"driver": "warn"}),
        ({"built": {"cuda": None}}, {"driver": "warn"}),
        ({"built": {"targets": "sm_90 sm_100"}}, {"kernels": "fail"}),
        ({"built": {"targets": "sm_90 compute_90"}}, {"kernels": "warn"}),
        ({"built": {"min_capability": 130}}, {"kernels": "fail"}),
        *(({"lacks": name}, {"compilers": "fail"}) for name in ("gcc", "g++", "Python.h")),
    ],
)
def test_the_engines_build_against_the_host(judge, given, objections):
    assert statuses(judge(**given)) == objections


@pytest.mark.parametrize(
    ("card", "config", "more", "status"),
    [
        (RTX, FP8, {}, "fail"),
        (RTX, {}, {"serve": {"attention-backend": "flash_attn"}}, "fail"),
        (RTX, FP8, {"serve": FLASHINFER}, "warn"),
        (RTX, FP8, {"serve": {"attention-config": '{"backend": "TRITON_ATTN"}'}}, "warn"),
        (RTX, {"kv_lora_rank": 512}, {"serve": {"attention-backend": "TRITON_MLA"}}, "fail"),
        (RTX, FP8, {"serve": FLASHINFER, "takes_media": True}, "fail"),
        (RTX, FP8, {"serve": {**FLASHINFER, "language-model-only": True}, "takes_media": True}, "warn"),
        (RTX, FP8, {"serve": {**FLASHINFER, "speculative-config": {"method": "eagle3"}}}, "fail"),
        (RTX, FP8, {"serve": {**FLASHINFER, "speculative-config": {"method": "ngram"}}}, "warn"),
        (RTX, INT4, {"serve": FLASHINFER}, "fail"),
        (RTX, MXFP4, {"serve": FLASHINFER}, "fail"),
        (RTX, NVFP4, {"serve": FLASHINFER}, "warn"),
        (B200, FP8, {}, "warn"),
        (B200, MXFP4, {}, "warn"),
        (B200, INT4, {}, "fail"),
        (B200, INT4, {"env": {"VLLM_USE_FLASHINFER_MOE_INT4": "1"}}, "warn"),
        (H200, INT4, {}, "warn"),
        (H200, FP8, {"serve": {"moe-backend": "marlin"}}, "fail"),
    ],
)
def test_a_driver_a_minor_version_behind_fails_where_a_kernel_is_only_ptx(judge, card, config, more, status):
    assert statuses(judge(card, R580, config=config, **more)) == {"driver": status}
    assert judge(card, R595, config=config, **more) == {}


@pytest.mark.parametrize(("config", "offers_backend"), [(FP8, True), (INT4, False)])
def test_the_drivers_remedy_offers_only_what_would_be_enough(judge, config, offers_backend):
    remedy = judge(RTX, "590.48.01", config=config)["driver"]["remedy"]
    assert ("driver 595 or newer" in remedy, "attention-backend: FLASHINFER" in remedy) == (True, offers_backend)


@pytest.mark.parametrize(
    ("card", "nvcc", "config", "more", "status"),
    [
        (B200, None, SPARSE_MLA, {}, "fail"),
        (H200, None, SPARSE_MLA, {}, "fail"),
        (H200, "12.8", SPARSE_MLA, {}, "fail"),
        (B200, "12.9", SPARSE_MLA, {}, None),
        (B300, None, BLOCK_SPARSE, {}, "fail"),
        (H200, None, BLOCK_SPARSE, {}, "warn"),
        (B300, "13.0", BLOCK_SPARSE, {}, None),
        (RTX, None, FP8, {}, "warn"),
        (RTX, "11.5", FP8, {}, "fail"),
        (B200, "12.0", FP8, {}, "fail"),
        (H200, "12.0", FP8, {}, "warn"),
        (H200, None, FP8, {"serve": {"moe-backend": "deep_gemm"}}, "fail"),
        (B200, None, FP8, {"packages": [PYTHON, CUBINS]}, "fail"),
        (RTX, None, FP8, {"packages": [PYTHON]}, "warn"),
        (RTX, None, FP8, {"packages": [PYTHON], "serve": FLASHINFER}, "fail"),
        (RTX, None, FP8, {"serve": FLASHINFER}, "warn"),
    ],
)
def test_what_is_compiled_at_the_start_needs_a_recent_nvcc(judge, card, nvcc, config, more, status):
    assert statuses(judge(card, R595, nvcc, config, **more)) == ({"compilers": status} if status else {})


@pytest.mark.parametrize("name", ["CUDA_HOME", "CUDA_PATH", "PATH"])
def test_the_profile_chooses_the_toolkit(judge, tmp_path, name):
    program(tmp_path / "own/bin/nvcc", scripted.nvcc("13.1"))
    value = f"{tmp_path}/own/bin:{tmp_path}/bin" if name == "PATH" else f"{tmp_path}/own"
    assert judge(B200, R595, "11.5", SPARSE_MLA, env={name: value}) == {}


@pytest.mark.parametrize(
    ("text", "said"),
    [(None, "no nvcc in the release's CUDA_HOME"), ("#!/bin/sh\nexit 1", "does not work"), ("#!/bin/sh", "names no")],
)
def test_a_toolkit_that_the_profile_names_hides_a_sound_one(judge, tmp_path, text, said):
    if text:
        program(tmp_path / "own/bin/nvcc", text)
    found = judge(B200, config=SPARSE_MLA, env={"CUDA_HOME": f"{tmp_path}/own"})["compilers"]
    assert (found["status"], said in found["detail"]) == ("fail", True)


@pytest.mark.parametrize(
    ("card", "packages", "env", "objections"),
    [
        (B200, [PYTHON], {}, {"cubins": "fail"}),
        (B300, [PYTHON, "flashinfer_cubin-0.6.13"], {}, {"cubins": "fail"}),
        (B300, [PYTHON, CUBINS], {}, {}),
        (B200, [PYTHON], {"FLASHINFER_CUBINS_REPOSITORY": "https://mirror.example"}, {"cubins": "warn"}),
        (RTX, [PYTHON], {}, {}),
    ],
)
def test_a_start_on_datacenter_blackwell_must_not_need_the_internet(judge, card, packages, env, objections):
    assert statuses(judge(card, packages=packages, env=env)) == objections
