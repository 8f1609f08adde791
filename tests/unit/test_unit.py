"""The text of a replica's unit."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._agent import agent_units
from ansible_collections.modelops.vllm.plugins.module_utils._service import unit_text
from support import builders, still_host

pytestmark = pytest.mark.usefixtures("host_paths")


def lines(version="0.35.0", **changes):
    release = builders.release(layout="tp2", engine=builders.engine(version=version), **changes)
    seat = unit_text.Seat(1, [4, 5], ["GPU-a", "GPU-b"])
    return unit_text.render(still_host.host(), release, 0, seat, {}).text.splitlines()


@pytest.mark.parametrize(("version", "devices"), [("0.35.0", "GPU-a,GPU-b"), ("0.23.0", "4,5")])
def test_gpus_are_pinned_by_uuid_for_every_engine_that_reads_one(version, devices):
    assert f'Environment="CUDA_VISIBLE_DEVICES={devices}"' in lines(version)


@pytest.mark.parametrize(("skips", "devices"), [("0", "4,5"), ("false", "4,5"), ("1", "GPU-a,GPU-b")])
def test_the_check_of_peer_access_gets_devices_that_fit_in_a_files_name(skips, devices):
    assert f'Environment="CUDA_VISIBLE_DEVICES={devices}"' in lines(env={"VLLM_SKIP_P2P_CHECK": skips})


def test_no_unit_starts_a_program_whose_folder_selinux_might_refuse():
    texts = [*lines(), *"\n".join(agent_units.render("/data/tools/bin/python", 60).values()).splitlines()]
    assert {line.split()[0] for line in texts if line.startswith("ExecStart=")} == {"ExecStart=/usr/bin/env"}


@pytest.mark.parametrize(("env", "folder"), [({}, "/h/.triton/cache"), ({"TRITON_CACHE_DIR": "/h/own"}, "/h/own")])
def test_every_start_on_an_engine_finds_the_same_triton_kernels(env, folder):
    assert [line for line in lines(env=env) if "TRITON" in line] == [f'Environment="TRITON_CACHE_DIR={folder}"']


@pytest.mark.parametrize(("drain", "seconds"), [(None, 15), (0, 15), (90, 105), ("90", 105)])
def test_a_server_that_ignores_a_stop_is_killed_soon_after_its_own_drain(drain, seconds):
    assert f"TimeoutStopSec={seconds}" in lines(serve={} if drain is None else {"shutdown-timeout": drain})


@pytest.mark.parametrize(("user", "clears"), [("still-to-be-created", "yes"), ("nobody", "no")])
def test_a_stop_clears_shared_memory_only_for_the_collections_own_account(user, clears):
    assert f"RemoveIPC={clears}" in lines(user=user)


def test_the_text_does_not_depend_on_the_order_of_the_settings():
    assert lines(env={"B": "1", "A": "2"}) == lines(env={"A": "2", "B": "1"})
