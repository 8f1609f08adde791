"""Replies of a Hub or a wheel index that are too large, or never end."""

import itertools
import json

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import web
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._engine import source
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub import headers, repository, snapshot
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub.client import Hub
from support import FakeHub, serving
from support.faulty_hub import safetensors

ENDLESS = itertools.repeat(b" " * (1 << 20))
READERS = {
    "revision": lambda url: repository.resolve("a/b", "main", endpoint=url, token=None),
    "listing": lambda url: Hub("a/b", url).listing(FakeHub.COMMIT),
    "wheels": lambda url: source.find_wheel(url, "nightly", [""]),
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (ENDLESS, "larger than 32 MiB"),
        (b"[" * 1000, "more than 40 levels"),
        (b"[" + b"{}," * 600_000 + b"{}]", "more than 1,000,000 values"),
        (b"[%s]" % (b"9" * 400), "more than 64 digits"),
        ((302, ENDLESS, {"Location": "/again"}), "redirects more than 10 times"),
        ((302, b"", {"Location": "gopher:a"}), "answered 302"),
    ],
    ids=["endless", "deep", "dense", "number", "redirects", "scheme"],
)
def test_a_reply_past_a_limit(reader, reply, said):
    with serving(lambda request: reply) as url, pytest.raises(Refusal, match=said):
        READERS[reader](url)


def test_a_reply_has_a_deadline(monkeypatch):
    monkeypatch.setattr(web, "DEADLINE", -1)
    with serving(lambda request: ENDLESS) as url, pytest.raises(Refusal, match="its reply took more than"):
        web.get(url, retries=0)


@pytest.mark.parametrize(
    ("page", "said"),
    [
        (json.dumps([{"type": "file", "path": "a", "size": 1}] * 30_000).encode(), "more than 100,000 files"),
        (b"[]" + b" " * (3 << 20), "larger than 8 MiB"),
    ],
    ids=["files", "bytes"],
)
def test_the_pages_of_a_listing_count_together(monkeypatch, page, said):
    monkeypatch.setattr(headers, "LISTING_MEBIBYTES", 8)
    numbers = itertools.count()
    with (
        serving(lambda request: (200, page, {"Link": f'<?page={next(numbers)}>; rel="next"'})) as url,
        pytest.raises(Refusal, match=said),
    ):
        headers.Remote("a/b", FakeHub.COMMIT, url).sizes()


def test_headers_of_any_size_come_in_order(faulty_hub):
    names = {f"{n}.safetensors": "x" * size for n, size in enumerate([300_000, 5_000_000, *range(1, 40)])}
    faulty_hub.files = {name: safetensors(tensor, b"1") for name, tensor in names.items()}
    found = headers.Remote("a/b", FakeHub.COMMIT, faulty_hub.url).headers(list(names))
    assert [tensor for header in found for tensor in header] == list(names.values())


def test_a_download_without_an_end_is_cut_off(faulty_hub, tmp_path):
    faulty_hub.faults["config.json"] = [(200, ENDLESS, {})] * 3
    with pytest.raises(Refusal, match=r"differ from the Hub's listing: config\.json"):
        snapshot.ensure(Hub("a/b", faulty_hub.url), snapshot.Wanted(cache_dir=tmp_path))
