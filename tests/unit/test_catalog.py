"""Every profile of the catalog, on the hosts that the catalog is for. tests/official asks the engine about them."""

import re

import pytest
import yaml
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit import answer
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit.checkpoint import Checkpoint
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit.estimate import Estimator
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit.settings import Settings
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.module_utils._spec import versions
from ansible_collections.modelops.vllm.plugins.module_utils._spec.layout import Layout
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired import catalog
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.wishes import Wishes
from support import builders

from lab.checkpoints import STORED
from lab.places import CHECKOUT

CARDS = {"RTX PRO 6000": "rtx-pro-6000", "B200": "b200", "B300": "b300"}
LARGE = [name for name in catalog.entries() if not name.startswith("smollm2")]
SECTION = (CHECKOUT / "docs/profiles.md").read_text().partition("## The catalog")[2].partition("\n## ")[0]
ROWS = [line.split("|") for line in SECTION.splitlines() if line.startswith("| `")]
# For each profile in the manual's table, the cards that it calls too small.
TOO_SMALL = {name: row[-2] for row in ROWS for name in re.findall(r"`(.+?)`", row[1])}


def fit(name, card, *, speculative):
    hardware = Hardware.parse(f"8x-{card}")
    host = builders.observed(gpus=hardware.gpus)
    spec = Wishes({"model": name, "speculative": speculative}).spec(host, builders.record())
    model, *draft = (
        Checkpoint(STORED[each.repo]["config"], STORED[each.repo]["weights"])
        for each in spec.snapshots
        if each.repo in STORED
    )
    estimator = Estimator(
        model, next(iter(draft), None), Settings(spec.serve, spec.env, versions.parse(None), hardware)
    )
    return answer.for_layout(estimator, None if spec.is_layout_open else Layout.parse(spec.layout), None, compare=False)


@pytest.mark.parametrize("name", LARGE)
@pytest.mark.parametrize("card", CARDS)
def test_a_profile_fits_unless_the_manual_calls_the_cards_too_small(name, card):
    for speculative in {False, bool(catalog.find(name).settings.speculative)}:
        checks = fit(name, CARDS[card], speculative=speculative)["checks"]
        doubts = {each["name"]: each["status"] for each in checks if each["status"] != "pass"}
        if card in TOO_SMALL[name]:
            assert "memory" in doubts
        else:
            assert doubts in ({}, {"known_bad": "warn"}), checks


def test_the_manual_lists_the_whole_catalog():
    assert sorted(TOO_SMALL) == sorted(catalog.entries())


@pytest.mark.parametrize("name", LARGE)
def test_a_profile_says_where_it_comes_from_and_whether_it_was_served(name):
    written = yaml.safe_load(catalog.entries()[name].read_text())
    assert "recipe" in written["source"]
    assert re.search(r"This project has (not )?served it", written["run_by_others_on"])


def test_only_kimi_trusts_its_repository():
    trusting = [name for name in catalog.entries() if "trust-remote-code" in str(catalog.find(name))]
    assert trusting == [name for name in catalog.entries() if name.startswith("kimi-")]


@pytest.mark.parametrize("card", [*CARDS.values(), "h200"])
def test_minimax_m25_has_its_recipes_graph_mode_on_every_card(card):
    host = builders.observed(gpus=Hardware.parse(f"8x-{card}").gpus)
    spec = Wishes({"model": "minimax-m2.5"}).spec(host, builders.record())
    assert spec.serve["compilation-config"] == {"cudagraph_mode": "PIECEWISE"}
