"""The embedded decider's model comes from a mock of the hub. Only its tokenizer is missing."""

import os
from pathlib import Path

import pytest

import webtiller
from support.site import Reply

NAME = "sentence-transformers/all-MiniLM-L6-v2"


class Hub:
    """`script` holds the next replies. After those it serves the file, from where it is asked to."""

    def __init__(self, site, page, model, folder):
        self.script, self.ranges, self.folder = [], [], folder
        self.content = (model / "tokenizer.json").read_bytes()
        self._page = page
        site.fallback = self._answer

    def _answer(self, request):
        start = int(request.headers.get("range", "bytes=0-")[6:-1])
        self.ranges.append(start)
        if self.script:
            return self.script.pop(0)
        status = 416 if start >= len(self.content) else 206 if start else 200
        return Reply(self.content[start:], status)

    def cut_off(self, length):
        return Reply(self.content[:length], headers={"Content-Length": len(self.content)})

    def decide(self):
        self._page.open("<button>Save</button><button>Cancel</button>")
        self._page.session.act("click Save the draft", dry_run=True)
        assert (self.folder / "tokenizer.json").read_bytes() == self.content
        assert len(list(self.folder.iterdir())) == 3


@pytest.fixture
def hub(site, page, home, monkeypatch):
    model, folder = Path(os.environ["WEBTILLER_EMBEDDED_MODEL"]), home / "models" / NAME
    folder.mkdir(parents=True)
    for name in ("config.json", "model.safetensors"):
        (folder / name).symlink_to(model / name)
    monkeypatch.delenv("WEBTILLER_EMBEDDED_MODEL")
    monkeypatch.setenv("HF_ENDPOINT", site.url)
    return Hub(site, page, model, folder)


def test_a_broken_download_goes_on_where_it_stopped(hub):
    hub.script = [
        Reply("", 429, {"Retry-After": 0}),
        hub.cut_off(1000),
        Reply("", 503, {"Retry-After": 0}),
    ]
    hub.decide()
    assert hub.ranges == [0, 0, 1000, 1000]


def test_a_hub_that_ignores_the_range_is_read_from_the_start(hub):
    hub.script = [hub.cut_off(1000), Reply(hub.content)]
    hub.decide()


@pytest.mark.parametrize("left", ["start", "whole", "damaged"])
def test_what_a_killed_download_left_is_used_or_replaced(hub, left):
    content = {"start": hub.content[:1000], "whole": hub.content, "damaged": bytes(1000)}[left]
    (hub.folder / "tokenizer.json.partial").write_bytes(content)
    hub.decide()
    assert hub.ranges == [len(content)] + [0] * (left == "damaged")


def test_retries_are_bounded(hub):
    hub.script = [Reply("", 503, {"Retry-After": 0})] * 9
    with pytest.raises(webtiller.DeciderNotAvailableError, match="503"):
        hub.decide()
    assert len(hub.ranges) == 4


def test_offline_it_takes_only_a_right_copy_from_the_hubs_cache(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    cached = tmp_path / f"models--{NAME.replace('/', '--')}/snapshots/any/tokenizer.json"
    cached.parent.mkdir(parents=True)
    cached.write_text("{}")
    with pytest.raises(webtiller.DeciderNotAvailableError, match="HF_HUB_OFFLINE"):
        hub.decide()
    cached.write_bytes(hub.content)
    hub.decide()
    assert hub.ranges == []


@pytest.mark.parametrize("status", [302, 401], ids=["redirected", "expired"])
def test_the_token_goes_only_to_the_hub_and_is_not_needed(hub, site, monkeypatch, status):
    monkeypatch.setenv("HF_TOKEN", "hf_test")
    hub.script = [Reply("", status, {"Location": f"{site.other_url}/tokenizer.json"})]
    hub.decide()
    asked = [request for request in site.requests if request.path.endswith("tokenizer.json")]
    assert [request.headers.get("authorization") for request in asked] == ["Bearer hf_test", None]
