import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host import gpus
from ansible_collections.modelops.vllm.plugins.module_utils._service.placement import Policy, choose_gpus
from ansible_collections.modelops.vllm.plugins.module_utils._spec.layout import Layout
from support import builders


def cards(used=None, applications=""):
    rows = [f"{n}, GPU-{n}, NVIDIA B300 SXM6 AC, 275040, {(used or {}).get(n, 4)}, 10.3, 580.1" for n in range(8)]
    return gpus.parse("\n".join(rows), applications)


def serving_on(*indexes):
    return builders.deployment(replicas=builders.replicas("vllm-old.service", gpus=indexes))


@pytest.mark.parametrize(
    ("layout", "current", "policy", "chosen", "in_place"),
    [
        ("tp4", None, Policy(), [[0, 1, 2, 3]], False),
        ("tp4", serving_on(0, 1, 2, 3), Policy(), [[4, 5, 6, 7]], False),
        ("tp4", serving_on(0), Policy(), [[4, 5, 6, 7]], False),
        ("tp4", serving_on(0, 1, 2, 3), Policy(side_by_side=False), [[0, 1, 2, 3]], True),
        ("2xtp4", serving_on(4, 5, 6, 7), Policy(), [[0, 1, 2, 3], [4, 5, 6, 7]], True),
        ("2xtp2", None, Policy(allowed_gpus=[1, 2, 3, 6]), [[2, 3], [1, 6]], False),
    ],
)
def test_choice_of_gpus(layout, current, policy, chosen, in_place):
    assert choose_gpus(Layout.parse(layout), cards(), current, policy) == (chosen, in_place)


def test_a_card_in_use_is_avoided_or_named():
    busy = cards(used={1: 50000, 2: 50000}, applications="GPU-1, 4194303, 50000")
    assert choose_gpus(Layout.parse("tp4"), busy, None, Policy())[0] == [[4, 5, 6, 7]]
    with pytest.raises(Refusal, match=r"GPU 1 is held by .*pid 4194303.*GPU 2 has 50000 MiB in use"):
        choose_gpus(Layout.parse("tp8"), busy, None, Policy())


def test_memory_that_is_not_reported_is_not_zero():
    (gpu,) = gpus.parse("0, GPU-0, NVIDIA GB10, [N/A], [N/A], 12.1, 580.1\n", "No running processes found\n")
    assert (gpu["memory_mib"], gpu["card"], gpu["holders"]) == (None, None, [])
    assert cards()[0]["card"] == "b300"
