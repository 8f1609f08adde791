"""The simulation itself watches the promise at each effect, and once all has come to rest."""

import pytest

from simulation.switches import SWITCHES, at_each_moment

CRASHES = [(kind, mishap) for kind in SWITCHES for mishap in ("killed job", "power cut", "cut controller")]
OTHERS = [(kind, mishap) for kind in ("side by side", "in place") for mishap in ("gateway reload", "full disk")]


@pytest.mark.parametrize(("kind", "mishap"), CRASHES + OTHERS)
def test_a_switch_survives_a_mishap_at_each_moment(kind, mishap):
    switch, endings = SWITCHES[kind], set()
    old = "by-hand" if kind == "takeover" else "blue"
    for world, playbook in at_each_moment(switch, mishap):
        serves = world[0].serves
        endings.add(serves)
        claimed = {"switched": switch.model, "rolled back": old}.get(playbook.outcomes[0] if playbook.attempts else "")
        assert claimed in (None, serves), playbook
        if kind != "group" and mishap != "power cut":
            world.reboot()
            assert world[0].serves == serves, playbook
    if mishap == "gateway reload":
        assert endings == {"green"}
    else:
        assert endings == ({old} if kind == "failing" else {old, "green"})
