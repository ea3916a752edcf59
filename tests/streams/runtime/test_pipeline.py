from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from fortnight.casework.privacy import erase_member, record_consent
from fortnight.schemas.errors import FortnightError
from fortnight.schemas.events import Event
from fortnight.schemas.rows import Consent
from fortnight.streams.runtime.replay import replay
from fortnight.streams.store import checkpoints
from fortnight.streams.store.dead_letters import dead_letters
from fortnight.streams.store.engine import ClickHouse, StoreUnavailable
from fortnight.streams.store.housekeeping import finish_erasures, keep_house
from fortnight.streams.store.migrations import migrate, shipped_migrations
from tests.events import CRISIS, FOUR_SYMPTOMS, ORDINARY, high_risk_posts, post


def test_a_crash_before_any_one_insert_loses_and_repeats_nothing(installation, monkeypatch):
    store, insert = installation.store, ClickHouse.insert
    tables = "identities", "evidence", "alerts", "posts", "assessments", "standings", "checkpoints"
    for table in tables:

        def failing(engine, name, rows, table=table):
            if name == table:
                raise StoreUnavailable("down")
            insert(engine, name, rows)

        events = [*high_risk_posts(table), post(table, CRISIS)]
        with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
            patch.setattr(ClickHouse, "insert", failing)
            installation.sink.submit(events)
        installation.sink.submit(events[:3])
        assert installation.sink.submit(events).duplicates == 3

    by_member = "SELECT {} FROM {} FINAL GROUP BY member"
    kinds = store.column(by_member.format("arraySort(groupArray(toString(kind)))", "alerts"))
    assert kinds == [["crisis", "high_risk"]] * len(tables)
    assert store.column(by_member.format("count()", "posts")) == [9] * len(tables)
    assert store.column("SELECT posts FROM members") == [9] * len(tables)


def test_the_clock_empties_a_silent_members_window_but_not_during_their_replay(installation):
    installation.sink.submit(high_risk_posts("live") + high_risk_posts("old", history=True))
    installation.sink.pipeline.follow_clock(datetime.now(UTC) + timedelta(days=14))
    assert installation.store.records("SELECT history, level FROM members ORDER BY history") == [
        {"history": False, "level": "no_risk"},
        {"history": True, "level": "high_risk"},
    ]
    assert installation.store.column("SELECT kind FROM open_cases") == ["high_risk"]


def test_a_nameless_deletion_that_could_mean_two_posts_deletes_neither(installation):
    installation.sink.submit([post("kim", id="1"), post("lee", id="1")])
    assert installation.sink.submit([Event(kind="deletion", id="1")]).rejected == 1
    assert installation.store.column("SELECT deleted FROM posts FINAL") == [False, False]


def test_an_event_that_breaks_the_core_is_set_aside_and_its_neighbours_go_on(installation):
    analyser = installation.sink.pipeline._core.analyser
    analyse = analyser.analyse
    analyser.analyse = lambda texts, *rest: 1 / 0 if "poison" in texts else analyse(texts, *rest)
    tally = installation.sink.submit([post("a"), post("b", "poison"), post("c", CRISIS)])
    assert (tally.accepted, tally.rejected, len(tally.alerts)) == (2, 1, 1)
    assert "ZeroDivisionError" in dead_letters(installation.store)[0].reason

    analyser.analyse = lambda *_: 1 / 0
    with pytest.raises(ZeroDivisionError):
        installation.sink.submit([post("d")])


def test_retention_removes_a_closed_case_and_never_an_open_one(installation):
    store = installation.store
    installation.sink.submit([post("open", CRISIS), post("closed", CRISIS)])
    store.execute(
        """INSERT INTO actions (id, member, action, alerts, stored_at)
        SELECT 'a', member, 'close', [id], now() - INTERVAL 100 DAY FROM alerts
        WHERE member = {member:String}""",
        member=installation.pseudonyms.member("closed"),
    )
    store.execute("ALTER TABLE alerts UPDATE expires_at = 1 WHERE 1 SETTINGS mutations_sync = 2")
    store.execute("OPTIMIZE TABLE alerts FINAL")
    keep_house(store)
    still_open = [installation.pseudonyms.member("open")]
    assert store.column("SELECT member FROM alerts") == still_open
    assert store.column("SELECT member FROM open_cases") == still_open
    assert store.column("SELECT id FROM actions") == []


def test_migrations_can_run_twice_and_a_newer_store_is_refused(installation):
    store = installation.store
    store.execute("TRUNCATE TABLE migrations")
    migrate(store)
    assert store.column("SELECT name FROM migrations ORDER BY name") == list(shipped_migrations())
    store.execute("INSERT INTO migrations (name) SELECT '9999_later.sql'")
    with pytest.raises(FortnightError, match="newer Fortnight"):
        migrate(store)


def test_history_split_over_replays_in_any_order_ends_as_one_replay_would(installation):
    low = " ".join(FOUR_SYMPTOMS)
    story = [post("", low, days_ago=n) for n in (90, 86, 80, 74, 68, 20, 16)]
    story += [post("", ORDINARY, days_ago=n) for n in (95, 50, 15)]
    ways = {
        "whole": [story],
        "newer first": [story[3:], story[:3]],
        "one by one": [[e] for e in story[::-1]],
    }
    for author, parts in ways.items():
        for part in parts:
            replay(installation, [replace(event, author=author) for event in part])
    installation.sink.close_replay(story[-1].created_at)

    def stored(author):
        return [
            installation.store.records(
                f"SELECT {columns} FROM {table} FINAL WHERE member = {{m:String}} ORDER BY ALL",
                m=installation.pseudonyms.member(author),
            )
            for table, columns in (
                ("alerts", "at, kind"),
                ("assessments", "at, score, cause"),
                ("standings", "score, peak_score, symptom_days, posts, due_at"),
            )
        ]

    assert len(stored("whole")[0]) == 2
    assert stored("whole") == stored("newer first") == stored("one by one")


def test_history_replayed_after_going_live_is_assessed_and_leaves_the_case_alone(installation):
    installation.sink.submit(high_risk_posts("kim"))
    old = [post("kim", " ".join(FOUR_SYMPTOMS), days_ago=n) for n in (60, 58)]
    assert replay(installation, old).counts()["alerts"] == 1
    assert installation.store.column("SELECT history FROM alerts FINAL ORDER BY at") == [
        True,
        False,
    ]
    assert installation.store.records("SELECT level, history FROM members") == [
        {"level": "high_risk", "history": False}
    ]


def test_a_refusal_holds_by_id_and_by_handle_and_through_an_erasure(installation):
    installation.sink.submit([post("55", handle="Cy"), post("zed")])
    record_consent(installation, ["@cy", "bob"], Consent.OPTED_OUT, "test")
    erase_member(installation, "bob", "test")
    erase_member(installation, "zed", "test")
    arriving = [post("55"), post("Bob"), post("7", handle="bob"), post("a", reply_to_author="zed")]
    assert installation.sink.submit(arriving).accepted == 1
    assert set(installation.store.column("SELECT reply_to_member FROM posts")) == {""}

    record_consent(installation, ["zed"], Consent.UNSET, "test", even_if_erased=True)
    assert installation.sink.submit([post("zed")]).accepted == 1


def test_an_erasure_that_was_cut_short_is_finished(installation):
    installation.sink.submit([post("gone", CRISIS), post("stays", CRISIS)])
    installation.consent.record([installation.pseudonyms.member("gone")], Consent.ERASED)
    finish_erasures(installation.store)
    assert installation.store.column("SELECT author FROM identities") == ["stays"]


def test_a_stalled_worker_loses_no_post_and_revives_none(installation, monkeypatch):
    store, owner = installation.store, installation.sink.pipeline
    batch = [post("ida", text) for text in FOUR_SYMPTOMS]
    owner.process([Event(kind="deletion", id=batch[0].id)], [5])
    owner.process(batch, [1, 2, 3, 4])
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "load", lambda *_: [])
        installation.new_pipeline().process(batch[:2], [1, 2])
    owner.process([post("lee", id=batch[0].id, days_ago=1)], [6])
    owner.process(owner.pending_deletions(), [7])

    assert not owner.pending_deletions()
    assert store.column("SELECT count() FROM current_posts WHERE NOT deleted") == [4]
    assert store.column("SELECT posts FROM current_standings ORDER BY posts") == [1, 3]


def test_a_failed_batch_is_outranked_even_if_the_clock_is_then_set_back(installation, monkeypatch):
    store, insert, now = installation.store, installation.store.engine.insert, datetime.now(UTC)
    first = post("ida", FOUR_SYMPTOMS[0], days_ago=1, received_at=now)

    def no_checkpoints(table, rows):
        if table == "checkpoints":
            raise StoreUnavailable("down")
        insert(table, rows)

    installation.sink.submit([post("someone else")])
    with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
        patch.setattr(store.engine, "insert", no_checkpoints)
        installation.sink.submit([first])
    deletion = Event(kind="deletion", id=first.id, author="ida")
    earlier = now - timedelta(minutes=10)
    installation.sink.submit([replace(event, received_at=earlier) for event in (first, deletion)])
    assert store.column("SELECT count() FROM current_posts WHERE deleted") == [1]
    assert store.column("SELECT sum(posts) FROM current_standings") == [1]
