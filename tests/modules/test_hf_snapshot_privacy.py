"""Who can read what a token fetched. The accounts daemon, bin and sys stand for service accounts and a stranger."""

import errno
import os
import socket
import stat
import subprocess
import tempfile
from pathlib import Path

import huggingface_hub
import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import fs
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._base.pruning import Findings
from ansible_collections.modelops.vllm.plugins.module_utils._gates.model.small_files import SmallFiles
from ansible_collections.modelops.vllm.plugins.module_utils._host.peers import Peers
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub import access, leaving, snapshot
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub.client import Hub
from support import run_module, serving, statuses
from support.faulty_hub import checkpoint

from lab.checkpoints import tiny

TOKEN = "hf_x1y2"
EVERYONE = {"daemon", "bin", "sys"}
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another group")


@pytest.fixture
def hub(faulty_hub):
    faulty_hub.files = {**checkpoint(1), "twin.json": b"{}"}
    return faulty_hub


@pytest.fixture
def cache():
    """Other accounts cannot enter pytest's folders."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture
def fetch(hub, cache, monkeypatch):
    def run(token=TOKEN, reader="daemon", host="one", repo="a/b", url=hub.url, dry_run=False, place="cache_dir"):
        monkeypatch.setattr(socket, "gethostname", lambda: host)
        wanted = snapshot.Wanted(readers=[reader], **{place: cache})
        return snapshot.ensure(Hub(repo, url, token, retries=0), wanted, dry_run=dry_run)

    return run


def readers(path):
    """With root, the kernel is asked."""

    def reads(account):
        if os.geteuid():
            return access.can_read(path, account)
        return not subprocess.call(["head", "-c0", path], user=account.uid, group=account.groups[0], extra_groups=[])

    return {name for name in EVERYONE if reads(*access.accounts([name]))}


def readers_of(result):
    (same,) = {frozenset(readers(path)) for path in Path(result["path"]).glob("[!.]*")}
    return same


def as_before_tokens_were_noted(cache):
    for path in cache.rglob("ledger.json"):
        fs.write_json(path, {key: fs.read_json(path)[key] for key in ("format", "proofs", "ours")})


@pytest.mark.parametrize("place", ["cache_dir", "local_dir"])
@pytest.mark.parametrize(("token", "allowed"), [(TOKEN, {"daemon"}), (None, EVERYONE)])
def test_a_token_leaves_the_files_to_the_service_account(fetch, place, token, allowed):
    assert readers_of(fetch(token, place=place)) == allowed
    assert not fetch(token, place=place)["changed"]


def test_an_uninstall_takes_the_account_off_the_files_that_stay_and_a_later_fetch_adds_one(fetch, cache):
    fetched = fetch()

    leaving.leave(cache, (), Peers({}), ["daemon"], Findings(), delete=False, dry_run=False)

    assert readers_of(fetched) == set()
    assert readers_of(fetch(reader="bin")) == {"bin"}


def test_so_does_the_hosts_own_token_in_the_module(hub, cache, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    result = run_module("hf_snapshot", repo_id="a/b", endpoint=hub.url, cache_dir=cache)
    assert [path.stat().st_mode & 0o007 for path in Path(result["path"]).iterdir()] == [0] * len(hub.files)


def test_a_download_that_stopped_is_private_too(hub, fetch, cache):
    hub.faults[hub.shards[0]] = [(500, b"")]
    with pytest.raises(Refusal, match="stopped at"):
        fetch()
    (partial,) = cache.rglob(f"partial/{hub.entry(hub.shards[0])['lfs']['oid']}")
    assert (readers(partial), partial.parent.stat().st_mode & 0o077) == (set(), 0)


def test_the_operators_files_and_folders_keep_their_modes(hub, fetch, cache):
    huggingface_hub.hf_hub_download("a/b", "config.json", revision=hub.COMMIT, cache_dir=cache, endpoint=hub.url)
    modes = {path: path.stat().st_mode for path in (cache, *cache.rglob("*"))}
    result = fetch()
    assert {path: path.stat().st_mode for path in modes} == modes
    assert readers(Path(result["path"], hub.shards[0])) == {"daemon"}


def test_what_an_earlier_version_fetched_is_shut_without_hashing_unless_it_is_public(hub, fetch, cache, monkeypatch):
    served, gated, public = (fetch(None, repo=repo) for repo in ("a/b", "a/gated", "a/public"))
    as_before_tokens_were_noted(cache)
    monkeypatch.setattr(fs, "digest", None)

    with serving(lambda request: (401, b"") if "/gated/" in request.route else hub(request)) as url:
        assert (fetch(url=url, dry_run=True)["changed"], readers_of(served)) == (True, EVERYONE)
        assert [fetch(url=url)["changed"] for _ in "ab"] == [True, False]

    assert list(map(readers_of, (served, gated, public))) == [{"daemon"}, {"daemon"}, EVERYONE]


def test_each_host_that_shares_the_storage_adds_its_account_even_without_the_token(fetch):
    fetch()
    assert readers_of(fetch(None, "bin", "other")) == {"daemon", "bin"}


def test_shared_files_stay_open_until_every_host_that_uses_them_has_named_its_account(fetch, cache):
    for host in ("one", "other"):
        fetch(None, host=host)
    as_before_tokens_were_noted(cache)

    first = fetch()

    assert (readers_of(first), statuses(first)["access"]) == (EVERYONE, "warn")
    assert readers_of(fetch(reader="bin", host="other")) == {"daemon", "bin"}


def test_a_host_that_cannot_write_is_refused_only_if_its_account_cannot_read(fetch, monkeypatch):
    fetch()
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert not fetch(host="other")["changed"]
    with pytest.raises(Refusal, match="service account cannot read it"):
        fetch(reader="bin", host="other")


@pytest.mark.system
@as_root
def test_without_acls_a_group_reads_and_no_host_takes_it_from_another(fetch, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.EOPNOTSUPP, "")

    monkeypatch.setattr(os, "setxattr", unsupported)
    result = fetch()
    with pytest.raises(Refusal, match="in one group"):
        fetch(reader="bin", host="other")
    assert readers_of(result) == {"daemon"}


def test_the_model_checks_copy_is_private(hub):
    with SmallFiles("a/b", "main", hub.url, TOKEN).folder("daemon") as folder:
        assert readers(folder / "config.json") == {"daemon"}


def test_what_the_fit_remembers_is_private(hub, cache):
    hub.files = tiny("MiniMaxAI/MiniMax-M2.5")
    old, theirs = cache / f"{'0' * 64}.json", cache / "theirs.json"
    for path in (old, theirs):
        fs.write(path, "{}")
    run_module("vllm_fit", model="a/b", endpoint=hub.url, token=TOKEN, hardware="8x-b300", cache_dir=cache)
    assert sorted(stat.S_IMODE(path.stat().st_mode) for path in cache.iterdir()) == [0o600, 0o600, 0o644]
    assert readers(theirs) == EVERYONE
