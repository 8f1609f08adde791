"""The text of a replica's unit."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._release import unit


def lines(version="0.35.0", **changes):
    release = {"name": "m", "layout": "tp2", "engine": {"path": "/e", "version": version}, "address": "127.0.0.1"}
    release |= {"snapshots": [{"path": "/m"}], "serve": {}, "argv": [], "home": "/h", "user": "u", "env": {}}
    replica = unit.render({**release, **changes}, "id", 0, unit.Seat(1, [4, 5], ["GPU-a", "GPU-b"]), {})
    return replica["text"].splitlines()


@pytest.mark.parametrize(("version", "devices"), [("0.35.0", "GPU-a,GPU-b"), ("0.23.0", "4,5")])
def test_gpus_are_pinned_by_uuid_for_every_engine_that_reads_one(version, devices):
    assert f'Environment="CUDA_VISIBLE_DEVICES={devices}"' in lines(version)


@pytest.mark.parametrize(("env", "folder"), [({}, "/h/.triton/cache"), ({"TRITON_CACHE_DIR": "/h/own"}, "/h/own")])
def test_every_start_on_an_engine_finds_the_same_triton_kernels(env, folder):
    assert [line for line in lines(env=env) if "TRITON" in line] == [f'Environment="TRITON_CACHE_DIR={folder}"']


@pytest.mark.parametrize(("drain", "seconds"), [(None, 15), (0, 15), (90, 105), ("90", 105)])
def test_a_server_that_ignores_a_stop_is_killed_soon_after_its_own_drain(drain, seconds):
    assert f"TimeoutStopSec={seconds}" in lines(serve={} if drain is None else {"shutdown-timeout": drain})
