"""Which release a host is shown to serve, when its record, its gateway and its units disagree."""

import json
from dataclasses import replace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import values
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._host import paths, systemd
from ansible_collections.modelops.vllm.plugins.module_utils._service import evidence, gateway, placement
from ansible_collections.modelops.vllm.plugins.module_utils._service.gateway import Route
from ansible_collections.modelops.vllm.plugins.module_utils._spec.deployment import units
from ansible_collections.modelops.vllm.plugins.module_utils._spec.record import EMPTY
from support import still_host, stored

STORE = still_host.store()
KNOWN = stored.record()
GREEN, BLUE = KNOWN.served
OLDER = replace(KNOWN, current=BLUE, history=())
ELSEWHERE = Route("127.77.0.41", 9000)


def seen(routed, running, *, listening=None, strangers=(), edited=False):
    ours = {name: at for each in running for name, at in zip(units(each), gateway.targets(each).values())}
    texts = {replica.unit: replica.text + "#" * edited for each in running for replica in each.replicas}
    routes = {*gateway.targets(routed).values(), *strangers}
    ports = {*ours.values(), *strangers} if listening is None else listening
    return evidence.Seen(frozenset(routes), ours, frozenset(ports), texts)


@pytest.mark.parametrize(
    ("known", "host", "current"),
    [
        (KNOWN, seen(GREEN, [GREEN]), GREEN),
        (KNOWN, seen(GREEN, [GREEN], edited=True), GREEN),
        (KNOWN, seen(GREEN, []), GREEN),
        (KNOWN, seen(None, [GREEN]), GREEN),
        (KNOWN, seen(BLUE, [GREEN]), GREEN),
        (KNOWN, seen(BLUE, [GREEN, BLUE]), GREEN),
        (KNOWN, seen(GREEN, [GREEN], strangers=[ELSEWHERE]), GREEN),
        (KNOWN, seen(BLUE, [BLUE]), BLUE),
        (EMPTY, seen(GREEN, []), None),
        (EMPTY, seen(None, [GREEN]), None),
    ],
)
def test_the_evidence_shows_what_passed(known, host, current):
    verdict = evidence.judge(known, host)
    assert (verdict.dispute, verdict.record.current) == (None, current)
    assert len(verdict.record.served) == len(known.served)


@pytest.mark.parametrize(
    ("known", "host", "holder"),
    [
        (EMPTY, seen(GREEN, [GREEN]), "vllm-green"),
        (EMPTY, seen(GREEN, [GREEN], listening=[]), "vllm-green"),  # it is still loading its weights
        (OLDER, seen(GREEN, [GREEN]), "vllm-green"),
        (KNOWN, seen(BLUE, [BLUE], edited=True), "vllm-blue"),
        (KNOWN, seen(None, [], strangers=[ELSEWHERE]), "another program"),
    ],
)
def test_what_answers_without_evidence_is_disputed(known, host, holder):
    verdict = evidence.judge(known, host)
    assert f"sends clients to {holder}" in verdict.dispute.cause
    assert verdict.record == known


@pytest.fixture
def host(host_paths):
    stored.lay_out_host()
    STORE.save(KNOWN)


def with_current(**changes):
    return replace(KNOWN, current=replace(GREEN, **changes))


@pytest.fixture(params=[1, 2], ids="format {}".format)
def text_of(request):
    def text(known):
        whole = values.to_json(known)
        return json.dumps(
            {"format": 1, **whole} if request.param == 1 else {"format": 2, "services": {"default": whole}}
        )

    return text


@pytest.mark.parametrize(
    "wrong",
    [
        None,
        OLDER,
        replace(KNOWN, current=None),
        with_current(id="edited"),
        with_current(since="2026-01-01T00:00:00Z"),
        with_current(replicas=[replace(replica, port=1) for replica in GREEN.replicas]),
    ],
)
def test_the_copy_stands_in_for_a_record_that_is_missing_old_or_edited(host, text_of, wrong):
    paths.RECORD.write_text(text_of(wrong)) if wrong else paths.RECORD.unlink()
    assert STORE.load() == KNOWN


@pytest.mark.parametrize("copy", [None, OLDER, EMPTY, with_current(since="2026-01-01")])
def test_a_copy_that_is_damaged_or_old_counts_for_nothing(host, text_of, copy):
    paths.RECORD_COPY.write_text(text_of(copy) if copy else "{")
    assert STORE.load() == KNOWN


@pytest.mark.parametrize("before", [OLDER, EMPTY])
def test_a_commit_that_wrote_only_the_copy_has_not_happened(host, text_of, before):
    for name in units(GREEN):
        systemd.boot_link(name).unlink()
    paths.RECORD.write_text(text_of(before))
    assert STORE.load() == before


def test_an_old_record_does_not_bring_back_a_release_that_was_removed(host, text_of):
    STORE.commit(None)
    paths.RECORD.write_text(text_of(OLDER))
    assert STORE.load().current is None


@pytest.mark.parametrize("wrong", [{}, with_current(replicas=[{}]), with_current(release={})])
def test_a_record_that_lacks_a_part_is_called_damaged(host, text_of, wrong):
    paths.RECORD.write_text(text_of(wrong))
    with pytest.raises(Refusal, match=r"is damaged.*Move it away"):
        STORE.load()


def test_a_candidate_gets_no_port_that_the_gateway_knows_in_memory_or_on_disk(host):
    paths.GATEWAY_SERVERS.write_text("backend vllm\n  server r0 localhost:18103 disabled\n  # server r1 x:18107\n")
    paths.GATEWAY_SETTINGS.write_text("backend theirs\n  server one 127.0.0.1:18104 check\n")
    stat = "# pxname,svname,status,addr\nvllm,r0,UP,127.0.0.1:18105\nvllm,r1,MAINT,127.0.0.1:18106\n\n"
    release = replace(BLUE.release, name="new", address="127.77.0.250")

    candidate, _ = placement.place(still_host.host(stat=stat), release, KNOWN, placement.Policy())

    assert [replica.port for replica in candidate.replicas] == [18107]
