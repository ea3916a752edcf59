"""Conversations against the real store, with the tags spelled out."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from fortnight.casework.cases import CaseDesk, NoOpenCase
from fortnight.casework.concerns import open_case, raise_to_crisis
from fortnight.casework.privacy import erase_member, export_member, record_consent
from fortnight.processors.resolving import alert_for
from fortnight.schemas.cases import Outcome
from fortnight.schemas.errors import FortnightError
from fortnight.schemas.events import Event, Rejected
from fortnight.schemas.rows import Consent
from fortnight.streams.runtime.background import keep_time
from fortnight.streams.runtime.replay import replay
from fortnight.streams.store.concerns import concerns_without_their_alert
from fortnight.streams.store.engine import ClickHouse, StoreUnavailable
from fortnight.streams.store.housekeeping import keep_house
from fortnight.streams.store.identities import find_identity
from fortnight.streams.store.purging import delete_where, member_tables
from fortnight.streams.store.words import alert_posts, reports_about
from tests.processors import conversations
from tests.processors.conversations import busy_evening
from tests.processors.world import FOUR, SpelledOut, World

EARLIER = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=2)


def said(*arguments, **fields):
    return conversations.said(*arguments, start=EARLIER, **fields)


def report(*arguments, **fields):
    return conversations.report(*arguments, start=EARLIER, **fields)


def deletion(post, author):
    return Event(kind="deletion", id=post, author=author)


class Scene:
    """One installation for all of these tests, so each has people of its own."""

    def __init__(self, installation):
        self.installation, self.store = installation, installation.store
        self.member, self.desk = installation.pseudonyms.member, CaseDesk(self.store)
        self.pipeline = installation.sink.pipeline
        self.pipeline._core.analyser = SpelledOut()

    def send(self, *events):
        return self.installation.sink.submit(events)

    def cases(self, *prefixes):
        return self.store.column(
            """SELECT concat(author, ' ', kind, ' ', cause, if(about_someone_else, '*', '')) AS line
            FROM current_alerts JOIN current_identities USING member
            WHERE arrayExists(p -> startsWith(author, p), {prefixes:Array(String)})
            ORDER BY line""",
            prefixes=list(prefixes),
        )

    def close(self, author, outcome=Outcome.HELPED):
        member = self.member(author)
        self.desk.close(member, "rae", outcome, self.desk.case(member).alerts)

    def holds(self, words):
        tables = member_tables(self.store)
        rows = " UNION ALL ".join(f"SELECT toString(tuple(*)) AS row FROM {t}" for t in tables)
        return bool(self.store.column(f"SELECT 1 FROM ({rows}) WHERE row ILIKE '%{words}%'"))


@pytest.fixture(scope="module")
def scene(new_installation):
    with new_installation() as installation:
        yield Scene(installation)


def test_the_store_gives_the_cores_alerts_through_a_crash_at_any_insert(scene, monkeypatch):
    events, insert = busy_evening(1, start=EARLIER), ClickHouse.insert
    # The resolver writes after the checkpoints, so a table's second insert is its.
    failures = [("concerns", 1), ("alerts", 2), ("concerns", 2), ("checkpoints", 1), ("posts", 1)]
    for number, (table, nth) in enumerate(failures):
        batch, inserts = events[12 * number : 12 * number + 12], []

        def failing(engine, name, rows, table=table, nth=nth, inserts=inserts):
            inserts.append(name)
            if name == table and inserts.count(table) == nth:
                raise StoreUnavailable("down")
            insert(engine, name, rows)

        with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
            patch.setattr(ClickHouse, "insert", failing)
            scene.send(*batch)
        keep_time(scene.pipeline, scene.store)
        scene.send(*batch)
    assert scene.cases("1-") == World().take(*events).cases()
    assert any("replies" in case for case in scene.cases("1-"))


def test_a_replay_counts_its_reports_and_opens_no_case(scene):
    events = busy_evening(2, 30, EARLIER)
    expected = World().take(*conversations.as_history(events)).close_replay().cases()
    assert replay(scene.installation, events[::-1]).counts()["alerts"] == len(expected)
    assert scene.cases("2-") == expected
    assert not any(scene.desk.case(scene.member(event.author)) for event in events)


def test_ordinary_posts_cost_no_further_query(scene, monkeypatch):
    queries, query = [], scene.store.engine.query
    monkeypatch.setattr(scene.store.engine, "query", lambda *a: queries.append(a) or query(*a))
    scene.send(said(0, "calm", "hello"), said(1, "calmer", "hi @calm", reply_to="0"))
    assert len(queries) == 3  # The consent lists, the checkpoints, and the lists again.


def test_a_case_shows_who_reported_what_and_how_their_reports_ended(scene):
    scene.send(*(report(n, f"shown{n}", by="gossip", text="so I hear") for n in range(4)))
    scene.close("shown0", Outcome.FALSE_ALARM)
    [last] = reports_about(scene.store, scene.member("shown3"))
    assert (last.reporter_name, last.text, last.over_the_limit) == ("gossip", "so I hear", True)
    assert last.earlier == {"false_alarm": 1, "open": 2}


def test_a_lost_alert_can_be_rebuilt_from_its_report(scene):
    [alert] = scene.send(report(0, "mislaid")).alerts
    delete_where(scene.store, "alerts", f"id = '{alert.id}'")
    assert list(map(alert_for, concerns_without_their_alert(scene.store))) == [alert]


def test_a_helper_is_not_shown_as_in_crisis(scene):
    scene.send(said(0, "helper", "my son is in urgent danger"))
    sql = "SELECT shown FROM members WHERE member = {member:String}"
    assert scene.store.column(sql, member=scene.member("helper")) == ["not_enough_posts"]
    assert reports_about(scene.store, scene.member("helper"))[0].about_someone_else


@pytest.mark.parametrize("erased", ["subject", "Teller"])
def test_a_reporters_name_and_words_are_not_exported_and_go_with_either_person(
    scene, erased, monkeypatch
):
    monkeypatch.setattr("fortnight.casework.privacy.wait_for_old_parts", lambda store: True)
    subject, teller, words = f"subject-{erased}", f"teller-{erased}", f"secret-{erased}"
    torn = report(3, subject, by=teller, text=words)
    scene.installation.reject([Rejected.of(torn, "test", "torn")])
    scene.send(
        said(0, subject),
        report(1, subject, by=teller.upper(), text=words),
        said(2, teller, f"@{subject} is in urgent danger, {words}"),
    )
    exported = json.dumps(export_member(scene.installation, subject, "test")).lower()
    assert not any(text in exported for text in ("teller-", "secret-", scene.member(teller)))
    assert len(export_member(scene.installation, teller, "test")["concerns_written"]) == 2

    erase_member(scene.installation, subject if erased == "subject" else teller, "test")
    scene.send(
        report(4, subject.title(), by=teller.title(), text=words),
        said(5, teller, f"@{subject.title()} is in urgent danger, {words}"),
    )
    assert not scene.holds(words)
    assert len(scene.cases(subject, subject.title())) == (0 if erased == "subject" else 2)


def test_an_opt_out_holds_for_both_people(scene):
    scene.send(said(0, "88", handle="Private", id="quiet"))
    record_consent(scene.installation, ["private"], Consent.OPTED_OUT, "test")
    scene.send(
        report(1, "88", by="nosy", text="unwanted"),
        report(2, "PRIVATE", by="nosy", text="unwanted"),
        report(3, "nosy", by="88", text="unwanted"),
        said(4, "nosy", "@private is in urgent danger, unwanted"),
        said(5, "nosy", "she is in urgent danger, unwanted", reply_to="quiet"),
        said(6, "nosy", "she is in urgent danger, unwanted", reply_to_author="88"),
    )
    assert not scene.cases("88", "nosy", "PRIVATE") and not scene.holds("unwanted")
    with pytest.raises(FortnightError, match="opted out"):
        open_case(scene.installation, "@private", "rae", urgent=True)


def test_a_deleted_crisis_post_is_held_until_its_case_closes_or_for_a_day(scene):
    def kept(author):
        [post] = alert_posts(scene.store, scene.member(author))
        return post.text, post.url, post.deleted

    whole = {who: f"crisis . Find {who} at the pier" for who in ("closed", "lapsed", "first")}
    scene.send(deletion("0", "first"), deletion("0", "early"))
    scene.send(*(said(0, who, text, url="link") for who, text in whole.items()))
    scene.send(said(0, "mild", "suicidality . mildly"), said(0, "early", "suicidality . mildly"))
    scene.send(said(0, "pal", "@palled is in urgent danger at the pier"))
    assert kept("mild") == ("suicidality . mildly", "", False)
    scene.send(*(deletion("0", who) for who in ("closed", "lapsed", "mild", "pal")))
    assert [kept(who) for who in whole] == [(text, "link", True) for text in whole.values()]
    assert kept("mild") == kept("early") == ("", "", True)
    [told] = reports_about(scene.store, scene.member("palled"))
    assert told.deleted and told.held_until and "pier" in told.text

    for who in "closed", "first", "palled":
        scene.close(who)
    scene.store.execute(
        """ALTER TABLE evidence UPDATE stored_at = now() - INTERVAL 24 HOUR
        WHERE member = {member:String} SETTINGS mutations_sync = 2""",
        member=scene.member("lapsed"),
    )
    assert [kept(who) for who in whole] == [("", "", True)] * 3
    assert not export_member(scene.installation, "closed", "test")["alert_posts"]
    keep_house(scene.store)
    assert not scene.holds("the pier") and not scene.holds("mildly")


def test_an_edit_with_no_link_keeps_the_posts(scene):
    scene.send(said(0, "editor", "sleep", url="https://forum.example/1"))
    scene.send(said(0, "editor", "crisis", revision=2))
    sql = "SELECT url FROM current_evidence WHERE member = {member:String}"
    [post] = alert_posts(scene.store, scene.member("editor"))
    assert scene.store.column(sql, member=scene.member("editor")) == [post.url]
    assert post.url == "https://forum.example/1"


def test_a_responder_opens_a_case_on_anyone_and_raises_it(scene):
    with pytest.raises(NoOpenCase):
        raise_to_crisis(scene.installation, scene.member("stranger"), "rae")
    for _ in range(2):
        alert = open_case(scene.installation, "@stranger", "rae", False, "Rang us", "form 1")
    assert scene.desk.case(alert.member).kind == "review"
    raise_to_crisis(scene.installation, alert.member, "rae")
    assert scene.cases("stranger") == ["stranger crisis responder", "stranger review responder"]
    assert reports_about(scene.store, alert.member)[1].text == "Rang us"


def test_a_handle_is_found_with_or_without_its_at_sign_and_an_older_one_does_not_return(scene):
    scene.send(said(9, "31", handle="@Ann"))
    replay(scene.installation, [said(0, "31", handle="former")])
    assert {find_identity(scene.store, name).author for name in ("ann", "@ann")} == {"31"}
    assert not find_identity(scene.store, "former")


def test_windows_recover_from_a_clock_that_was_a_month_ahead(scene):
    def days(author):
        return [said(-1440 * n, author, f"{FOUR} anhedonia") for n in range(4, -1, -1)]

    ahead = datetime.now(UTC) + timedelta(days=30)
    scene.send(*days("silent"))
    scene.send(*(replace(said(1, who), received_at=ahead) for who in ("silent", "writing")))
    scene.send(*days("writing"))
    scene.pipeline.follow_clock(datetime.now(UTC))
    sql = "SELECT level, posts FROM members WHERE member IN {members:Array(String)}"
    found = scene.store.records(sql, members=[scene.member("silent"), scene.member("writing")])
    assert found == [{"level": "high_risk", "posts": 6}] * 2


def test_a_recovered_post_shows_its_words_again_and_raises_no_second_alert(scene):
    post, member = said(0, "recovers", "crisis"), scene.member("recovers")
    scene.send(post)
    scene.send(Event(kind="deletion", id=post.id, author="recovers", deleted_at=EARLIER))
    scene.close("recovers")
    assert [words.text for words in alert_posts(scene.store, member)] == [""]
    scene.send(said(0, "recovers", "crisis", edited_at=EARLIER + timedelta(hours=1)))
    assert [(w.text, w.deleted) for w in alert_posts(scene.store, member)] == [("crisis", False)]
    assert not scene.desk.case(member)


@pytest.mark.parametrize("taken", [False, True])
def test_a_reply_pages_at_once_and_moves_to_its_parents_author_hours_later(scene, taken):
    friend, member, parent = (f"late-{taken}-{name}" for name in ("friend", "member", "post"))
    reply = said(1, friend, "she is in urgent danger", reply_to=parent)
    scene.send(reply)
    assert scene.cases(friend, member) == [f"{friend} crisis report*"]
    assert not scene.pipeline.resolver.due()
    if taken:
        scene.desk.take(scene.member(friend), "rae", scene.desk.case(scene.member(friend)).alerts)

    scene.send(said(0, member, "hello", id=parent), reply)
    keep_time(scene.pipeline, scene.store)
    stays = [f"{friend} crisis report*"] * taken
    assert scene.cases(friend, member) == [*stays, f"{member} crisis report"]
    for author, reports in (member, 1), (friend, taken):
        assert [r.text for r in reports_about(scene.store, scene.member(author))] == [
            reply.text
        ] * reports
    assert bool(scene.desk.case(scene.member(friend))) == taken
    assert not scene.pipeline.resolver.due()


def test_a_late_parent_leaves_the_crisis_that_an_edit_of_the_reply_raised(scene):
    friend, member, parent = "edited-friend", "edited-member", "edited-post"
    reply = said(1, friend, "she has me worried", reply_to=parent)
    edited_at = EARLIER + timedelta(minutes=2)
    scene.send(reply)
    scene.send(
        replace(reply, kind="edit", text="my sister is in urgent danger", edited_at=edited_at)
    )
    scene.send(said(0, member, "hello", id=parent))
    keep_time(scene.pipeline, scene.store)
    assert scene.cases(friend, member) == [f"{friend} crisis report*", f"{member} review report"]
