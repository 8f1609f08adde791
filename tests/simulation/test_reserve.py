"""A release that was stopped imports vLLM again while its successor starts."""

import pytest

from simulation.switches import serving_blue


@pytest.mark.parametrize(
    ("variables", "waits"),
    [
        ({}, True),
        ({"head_start_timeout": 0}, False),
        ({"extra_serve": {"gpu-memory-utilization": 0.6}}, False),
    ],
    ids=["usually", "not without head starts", "not if it would hold its card's turn"],
)
def test_a_rollback_goes_on_with_the_process_that_waits(variables, waits):
    with serving_blue(layout="tp4", **variables) as world:
        waiting = []

        def look(effect):
            if "pass the smoke gate" in effect.what:
                waiting.extend(each for each in world[0].engines if each.model == "blue")

        world[0].faults["green"], world.on_effect = "sluggish", look

        assert world.pivot("green", layout="tp4", **variables).outcomes == ["rolled back"]
        assert (world[0].serves, waiting) == ("blue", world[0].heard if waits else [])
