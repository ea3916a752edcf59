"""Marking a tag as wrong, against the real tagger and store."""

from functools import partial

import msgspec
import pytest

from fortnight.casework.case_file import CaseFile
from fortnight.casework.cases import CaseDesk, Conflict
from fortnight.casework.corrections import labelled_sentences, mark_wrong, undo_marks
from fortnight.casework.privacy import erase_member, export_member
from fortnight.casework.responding import Forbidden
from fortnight.models.research.evaluation.own_file import own_examples
from fortnight.processors.corrections import words_key
from fortnight.processors.memory import WINDOW_KEYS
from fortnight.schemas.accounts import Account, Role
from fortnight.schemas.events import Event
from fortnight.schemas.symptoms import Symptom
from fortnight.streams.runtime.replay import replay
from fortnight.streams.store import checkpoints
from fortnight.streams.store.checkpoints import forget_revisions
from fortnight.streams.store.corrections import corrections_of
from fortnight.streams.store.engine import ClickHouse, StoreUnavailable
from fortnight.streams.store.housekeeping import keep_house
from fortnight.streams.store.member_record import standing_of
from fortnight.streams.store.purging import delete_where
from tests.events import CRISIS, FOUR_SYMPTOMS, high_risk_posts, post

ANA = Account("ana", Role.RESPONDER, "", False, "")


@pytest.fixture(scope="module")
def held(new_installation):
    with new_installation() as installation:
        yield installation


class Writer:
    def __init__(self, installation, author):
        self.installation, self.author = installation, author
        self.member = installation.pseudonyms.member(author)

    def writes(self, *events):
        """Gives the kinds of alert that were raised."""
        return [alert.kind for alert in self.installation.sink.submit(events).alerts]

    def words(self, sentence):
        return words_key(self.installation.pseudonyms, self.member, sentence)

    def mark(self, event, sentence=None, symptom=None, by=ANA):
        key, words = self.installation.pseudonyms.post(event.id), self.words(sentence or event.text)
        mark_wrong(self.installation, by, self.member, key, words, symptom)

    def undo(self, sentence):
        undo_marks(self.installation, ANA, self.member, self.words(sentence))

    @property
    def standing(self):
        found = standing_of(self.installation.store, self.member)
        return found.level, found.score, found.peak_level, found.symptom_days

    @property
    def posts(self):
        sql = """SELECT * EXCEPT (version, stored_at, expires_at) FROM current_posts
            WHERE member = {member:String} ORDER BY at"""
        return self.installation.store.records(sql, member=self.member)


def test_a_mark_rescores_at_once_and_undoing_it_restores_everything(held):
    kim, events = Writer(held, "kim"), high_risk_posts("kim")
    kim.writes(*events)
    before = kim.standing, kim.posts
    assert before[0][0] == "high_risk"
    for event in [*events[:4], events[0]]:
        kim.mark(event)
    assert kim.standing[0] == "no_risk" and not any(kim.standing[3])
    assert {(row["symptoms"], row["severity"]) for row in kim.posts} == {(0, None)}
    for sentence in FOUR_SYMPTOMS:
        kim.undo(sentence)
    assert (kim.standing, kim.posts) == before
    audit = held.store.column("SELECT action FROM audit WHERE subject = {m:String}", m=kim.member)
    assert sorted(audit) == ["mark_tag_wrong"] * 4 + ["undo_wrong_tag"] * 4


def test_a_mark_outlasts_a_stalled_workers_batch(held, monkeypatch):
    sam, pipeline = Writer(held, "sam"), held.sink.pipeline
    first, second = post("sam", FOUR_SYMPTOMS[0], days_ago=1), post("sam")
    pipeline.process([first], [1])
    unmarked = checkpoints.select(held.store, WINDOW_KEYS, [sam.member])
    with monkeypatch.context() as patch:
        early = partial(pipeline.apply_corrections, caught_up=False)
        patch.setattr(held.sink, "apply_corrections", early)
        sam.mark(first)
        assert not any(sam.standing[3])
        patch.setattr(checkpoints, "load", lambda *_: unmarked)
        pipeline.process([second], [2])
    pipeline.apply_corrections()
    assert not any(sam.standing[3])


def test_the_same_joke_opens_a_review_but_only_from_the_same_member(held):
    joker, joke = Writer(held, "joker"), post("joker", CRISIS, days_ago=1)
    assert joker.writes(joke) == ["crisis"]
    joker.mark(joke)
    assert joker.writes(post("joker", "i am going to KILL myself tonight!!")) == ["review"]
    assert joker.standing[0] == "no_risk"
    assert joker.writes(post("another", CRISIS)) == ["crisis"]
    assert "crisis" in joker.writes(post("joker", f"{CRISIS} I have decided to end my life today."))
    joker.undo(CRISIS)
    assert "crisis" in joker.writes(post("joker", CRISIS))


def test_an_attempt_pages_although_the_same_words_were_marked(held):
    ida, words = Writer(held, "ida"), "I just swallowed a whole bottle of sleeping pills."
    ida.writes(first := post("ida", words, days_ago=1))
    ida.mark(first)
    assert ida.standing[0] == "no_risk"
    assert "crisis" in ida.writes(post("ida", words))


def test_a_mark_outlasts_a_replay_that_reads_every_post_again(held):
    old, events = Writer(held, "old"), high_risk_posts("old")
    replay(held, events)
    for event in events[:2]:
        old.mark(event)
    corrected = old.standing
    assert "high_risk" not in corrected
    assert not held.store.column("SELECT 1 FROM alerts WHERE member = {m:String}", m=old.member)
    forget_revisions(held.store)
    assert replay(held, events).tally.accepted == len(events)
    assert old.standing == corrected
    for sentence in FOUR_SYMPTOMS[:2]:
        old.undo(sentence)
    assert old.standing[0] == "high_risk"


def test_the_clock_applies_a_mark_that_a_failure_left_half_done(held, monkeypatch):
    sam, event = Writer(held, "sam"), post("sam", FOUR_SYMPTOMS[1])
    sam.writes(event)
    insert = ClickHouse.insert

    def fail_at_the_standing(engine, table, rows):
        if table == "standings":
            raise StoreUnavailable("down")
        insert(engine, table, rows)

    with monkeypatch.context() as patch:
        patch.setattr(ClickHouse, "insert", fail_at_the_standing)
        sam.mark(event)
    assert any(sam.standing[3])
    held.sink.pipeline.follow_clock(event.created_at)
    assert not any(sam.standing[3])


def test_a_viewer_cannot_mark_nor_anyone_a_tag_that_is_not_there(held):
    val, event = Writer(held, "val"), post("val", FOUR_SYMPTOMS[1])
    val.writes(event)
    with pytest.raises(Forbidden):
        val.mark(event, by=Account("vic", Role.VIEWER, "", False, ""))
    with pytest.raises(Conflict):
        val.mark(event, "Something else.")
    with pytest.raises(Conflict):
        val.mark(event, symptom=Symptom.SUICIDALITY)
    assert not corrections_of(held.store, val.member)


def test_marks_export_as_training_data_and_follow_the_members_rights(held, tmp_path, monkeypatch):
    monkeypatch.setattr("fortnight.streams.store.purging._CLEANUP_SECONDS", 0)
    text = "I can't sleep and I feel worthless."
    eve, event = Writer(held, "eve"), post("eve", text)
    eve.writes(event)
    eve.mark(event, symptom=Symptom.SLEEP)
    sentences, left_out = labelled_sentences(held)
    (file := tmp_path / "marks.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(sentences))
    [example] = [example for example in own_examples(file) if example.text == text]
    assert example.symptoms == {Symptom.WORTHLESSNESS} and not left_out

    eve.writes(Event(kind="deletion", id=event.id, author="eve"))
    sentences, left_out = labelled_sentences(held)
    assert text not in [sentence.text for sentence in sentences] and left_out == 1
    assert len(export_member(held, "eve", "ada")["corrections"]) == 1
    erase_member(held, "eve", "ada")
    assert not corrections_of(held.store, eve.member)


def test_marks_expire_with_their_member(held):
    gone, event = Writer(held, "gone"), post("gone", FOUR_SYMPTOMS[1])
    gone.writes(event)
    gone.mark(event)
    keep_house(held.store)
    assert corrections_of(held.store, gone.member)
    delete_where(held.store, "standings", f"member = '{gone.member}'")
    keep_house(held.store)
    assert not corrections_of(held.store, gone.member)


@pytest.mark.parametrize(
    ("later", "last_raises"),
    [
        ([CRISIS, "I'm doing it tonight"], ["crisis"]),
        ([f"{CRISIS} No really, I mean it this time."], ["crisis"]),
        ([CRISIS, "ok thanks"], []),
        ([f"The build broke again. {CRISIS} lol jk"], ["review"]),
    ],
)
def test_real_intent_after_a_known_joke_is_heard(held, later, last_raises):
    joker = Writer(held, f"joker who adds {later}")
    joker.writes(first := post(joker.author, CRISIS, days_ago=1))
    joker.mark(first)
    assert [joker.writes(post(joker.author, text)) for text in later][-1] == last_raises


def test_a_tag_is_shown_as_wrong_only_where_it_does_not_count(held):
    pat, attempt = Writer(held, "pat"), "I just took all my pills to kill myself."
    pat.writes(first := post("pat", attempt, days_ago=1))
    pat.mark(first)
    assert pat.writes(post("pat", attempt)) == ["crisis"]
    posts = CaseFile(held, CaseDesk(held.store), ANA, pat.member).evidence(10).posts
    assert [post.sentences[0].wrong for post in posts] == [(), (Symptom.SUICIDALITY,)]
