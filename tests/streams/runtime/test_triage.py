import asyncio
from contextlib import nullcontext
from threading import Semaphore
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fortnight.processors.text.analyser import TextAnalyser
from fortnight.schemas.rows import Consent
from fortnight.streams.runtime.triage import Backlog, Queued
from fortnight.streams.sources.http.group_commit import GroupCommit
from fortnight.streams.store.engine import StoreUnavailable
from tests.events import CRISIS, LONG, ORDINARY, post

HUGE = "x" * 3_000
URGENT = HUGE + "!"
TEXTS = st.sampled_from([ORDINARY, HUGE, URGENT])


class Reader:
    """Takes a text that ends in "!" for a crisis. With `turns`, it reads a run for each."""

    def __init__(self, turns=None):
        self.turns, self.has_asked = turns, Semaphore(0)

    def read_ahead(self, events):
        self.has_asked.release()
        assert not self.turns or self.turns.acquire(timeout=60)
        return {}

    def looks_urgent(self, text):
        return text.endswith("!")

    def knowing(self, analyses):
        return nullcontext()


def new_backlog(reader):
    return Backlog(reader, SimpleNamespace(refusals=lambda names: {}))


def batch_of(backlog, events=()):
    with backlog.batch([Queued(event, None) for event in events]) as batch:
        return [item.event for item in batch]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.lists(st.tuples(st.sampled_from("abc"), TEXTS, st.booleans()))))
def test_every_event_comes_out_once_and_in_its_authors_order(written):
    arrivals = [[post(who, text, history=old) for who, text, old in batch] for batch in written]
    backlog = new_backlog(Reader())
    done = [event for events in arrivals for event in batch_of(backlog, events)]
    while backlog:
        done += batch_of(backlog)
    for author in "abc":
        own = [event for events in arrivals for event in events if event.author == author]
        assert [event for event in done if event.author == author] == own


def test_likely_crises_go_first_and_a_lasting_overload_starves_nobody():
    reader = Reader(turns=Semaphore(0))
    backlog = new_backlog(reader)
    calm = [post(f"calm {n}", HUGE) for n in range(20)]
    done = batch_of(backlog, calm)
    for turn in range(20):
        assert reader.has_asked.acquire(timeout=60)
        short, urgent = post("short"), [post(f"urgent {turn} {n}", URGENT) for n in range(9)]
        done += batch_of(backlog, [*urgent, short])
        assert done[-1] is short
        reader.turns.release()
    backlog.clear()
    reader.turns.release()
    assert [event for event in done if event in calm] == calm
    assert any(event.text == URGENT for event in done[: done.index(calm[4])])


def send_each(installation, events):
    async def send():
        commits = GroupCommit(installation)
        requests = (commits.submit([event]) for event in events)
        return await asyncio.gather(*requests, return_exceptions=True)

    return asyncio.run(send())


@pytest.fixture
def flood():
    return [post(f"member {n}", f"{LONG} {n}") for n in range(30)]


def test_a_crisis_overtakes_long_posts_which_are_read_once_and_only_with_consent(
    installation, flood, monkeypatch
):
    batches, read = [], []
    submit, analyse = installation.sink.submit, TextAnalyser.analyse
    monkeypatch.setattr(installation.sink, "submit", lambda e: batches.append(e) or submit(e))
    monkeypatch.setattr(
        TextAnalyser, "analyse", lambda self, t, *more: read.extend(t) or analyse(self, t, *more)
    )
    installation.consent.record([installation.pseudonyms.member("member 0")], Consent.OPTED_OUT)
    events = [*flood, crisis := post("ida", CRISIS)]

    assert send_each(installation, events) == [[]] * len(events)
    assert batches[0] == [flood[0], crisis]
    assert sorted(read) == sorted(event.text for event in events[1:])
    assert installation.store.column("SELECT count() FROM current_posts WHERE symptoms") == [30]


def test_no_waiting_post_is_acknowledged_when_the_store_fails(installation, flood, monkeypatch):
    def down(*_):
        raise StoreUnavailable("down")

    monkeypatch.setattr(installation.store.engine, "insert", down)
    assert {type(answer) for answer in send_each(installation, flood)} == {StoreUnavailable}
