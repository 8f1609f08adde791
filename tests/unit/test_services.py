"""The services of the inventory, their cards, and the teams' keys."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.allotment import Claim, allot, allowed
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.declared import Declared
from ansible_collections.modelops.vllm.plugins.plugin_utils._gateway import protection, teams
from hypothesis import given
from hypothesis import strategies as st
from support import PUBLIC_VARIABLES

CARDS = list(range(8))
UNSET = {
    name.removeprefix("vllm_pivot_"): "" if "{{" in str(value) else value
    for name, value in PUBLIC_VARIABLES.items()
    if name.startswith("vllm_pivot_")
}
EMBED = {"embed": {"model": "a/embed", "layout": "tp2", "serve": {"seed": 2}}}


def declared(services, extra=None, **inventory):
    extra = extra or {}
    return Declared(
        {**UNSET, **inventory, **{k: v for k, v in extra.items() if k != "service"}, "services": services}, extra
    )


@pytest.mark.parametrize(
    ("given", "target", "models"),
    [
        (declared({}, {"model": "x"}), "default", {"default": "x"}),
        (declared(EMBED, {"model": "x"}), "default", {"default": "x"}),
        (declared(EMBED, model="x"), "", {"default": "x", "embed": "a/embed"}),
        (declared(EMBED, {"engine": "nightly"}), "", {"embed": "a/embed"}),
        (declared(EMBED, {"service": "embed", "model": "y"}, model="x"), "embed", {"embed": "y"}),
        (declared({}, {"service": "other"}, model="x"), "other", {"other": ""}),
        (declared({}, service="other", model="x"), "other", {"other": "x"}),
    ],
)
def test_which_services_a_pivot_is_about_and_their_models(given, target, models):
    assert (given.target, {name: given.pivot_of(name)["model"] for name in models}) == (target, models)


def test_the_hosts_settings_apply_to_each_service_and_its_choices_only_to_default():
    found = declared(EMBED, serve={"seed": 1, "dtype": "half"}, engine="0.36.0", revision="v1").pivot_of("embed")
    assert [found[key] for key in ("serve", "engine", "revision", "layout")] == [
        {"seed": 2, "dtype": "half"},
        "0.36.0",
        "",
        "tp2",
    ]
    assert declared(EMBED, {"service": "embed", "model": "b/other"}).pivot_of("embed")["layout"] == ""


@pytest.mark.parametrize(
    ("services", "extra", "said"),
    [
        ({"My Service": {"model": "a"}}, {}, "cannot be called"),
        ({"embed": "a/b"}, {}, "must be a mapping"),
        ({"embed": {"modle": "a/b"}}, {}, "Did you mean 'model'"),
        ({"embed": None}, {}, "It has no model"),
        ({"embed": {"model": "a", "state": "stopped"}}, {}, "present or absent"),
        ({"embed": {"model": "a", "gpus": "first"}}, {}, "indexes"),
        ({**EMBED, "default": {"model": "a"}}, {"layout": "tp4"}, "-e service=NAME"),
    ],
)
def test_a_declaration_that_cannot_be_used_is_refused(services, extra, said):
    with pytest.raises(Refusal, match=said):
        _ = declared(services, extra).target


def lots(*claims, cards=CARDS):
    return {name: (each.cards, each.share) for name, each in allot(claims, cards).items()}


def test_small_models_share_a_card_only_if_they_must():
    small = [Claim("embed", 1, CARDS, least=0.3), Claim("rerank", 1, CARDS, least=0.1)]
    assert lots(Claim("default", 4, CARDS, least=0.8), *small) == {
        "default": ([0, 1, 2, 3], 0),
        "embed": ([7], 0),
        "rerank": ([6], 0),
    }
    assert lots(Claim("default", 7, CARDS, least=0.8), *small) == {
        "default": (CARDS[:7], 0),
        "embed": ([7], 0.3),
        "rerank": ([7], 0.1),
    }


def test_a_service_that_the_run_leaves_alone_keeps_all_that_it_has():
    with pytest.raises(Refusal, match=r"embed needs 0.3 of 1; default keeps 8 whole"):
        lots(Claim("embed", 1, CARDS, least=0.3), Claim("default", 8, CARDS, CARDS, is_fixed=True))


SOME_CARDS = st.lists(st.sampled_from(CARDS), min_size=1, unique=True) | st.just(CARDS)


@given(
    st.lists(
        st.tuples(st.integers(1, 4), SOME_CARDS, st.sampled_from([0, 0.2, 0.6]), st.sampled_from([0, 0.1, 0.4])),
        min_size=1,
        max_size=5,
    )
)
def test_no_card_is_overcommitted(needs):
    claims = [
        Claim(str(n), count, cards, share=share, least=least) for n, (count, cards, share, least) in enumerate(needs)
    ]
    try:
        found = allot(claims, CARDS)
    except Refusal:
        return
    for card in CARDS:
        shares = [each.share or 0.95 for each in found.values() if card in each.cards]
        assert sum(shares) <= 0.9501
    for each in claims:
        own = found[each.service].cards
        assert len(own) == each.count
        assert set(own) <= set(allowed(each, claims, found, CARDS)) <= set(each.allowed)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"a": ""}, "is empty"),
        ({"a": None}, "is empty"),
        ({"a": {"key": "hunter2", "services": []}}, "no list of names"),
        ({"a": {"key": "hunter2", "requests_per_minute": ""}}, "no count"),
        ({"a": {"hunter2": 1}}, "not known"),
        ({"a": "hunter2", "b": "hunter2"}, "same key"),
        ({"hunter2 }": "a"}, "no name for a team"),
    ],
)
def test_a_team_that_cannot_be_used_is_refused_without_its_key(keys, said):
    with pytest.raises(Refusal, match=said) as refusal:
        teams.read(keys)
    assert "hunter2" not in str(refusal.value)


def test_teams_protect_a_gateway_if_no_key_of_theirs_can_be_guessed():
    settings = {"bind": "0.0.0.0", "port": 8000, "api_key": "", "tls_certificate": "/a.pem", "allow_open": False}
    assert protection.lacking({**settings, "api_keys": {"a": "9f3c1be07a5d4428b6e1c90d73fa2e85"}}) == []
    assert "could guess the key of the team a" in protection.lacking({**settings, "api_keys": {"a": "password"}})[0]
