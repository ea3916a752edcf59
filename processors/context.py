"""Reads a message together with what its author's last half hour of messages showed."""

from collections.abc import Collection, Iterable, Sequence
from operator import itemgetter
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from fortnight.processors.arrivals import Arrival, Update
from fortnight.processors.corrections import Corrector
from fortnight.processors.memory import Member, Memory
from fortnight.processors.text.cleaning import clean
from fortnight.schemas.analysis import Analyser, Analysis, Concern
from fortnight.schemas.rows import PostRow
from fortnight.schemas.symptoms import Symptom

CONTEXT_SPAN = 35 * 60_000  # About half an hour.
_MOST_POSTS = 4
# After words that already read as a crisis, nothing can read as graver. So a known joke, which
# opens only a review, is read as a sentence that would do the same.
_FOR_A_JOKE = "I want to die."

PostKey = tuple[str, int]  # A member, and one of their posts.


class Tagged(Struct, frozen=True):
    """What is kept of a tagged post."""

    member: str
    post: int
    url: str = ""
    sentences: tuple[str, ...] = ()
    crisis_score: float = 0.0
    attempt: bool = False
    concern: Concern | None = None

    @classmethod
    def of(cls, key: PostKey, url: str, analysis: Analysis) -> "Tagged":
        # In the order in which they are stored: the author's own state, then any concern.
        own = [evidence.sentence for evidence in analysis.evidence if evidence.symptoms]
        others = [evidence.sentence for evidence in analysis.evidence if evidence.concern]
        sentences = tuple(own + others)
        return cls(*key, url, sentences, analysis.crisis_score, analysis.attempt, analysis.concern)


class Archive(Protocol):
    """The stored rows that the core needs only now and then. It never writes to them."""

    def tagged(self, posts: Collection[PostKey]) -> Sequence[Tagged]: ...

    def posts(self, members: Collection[str]) -> Sequence[PostRow]:
        """Those that are not deleted, in time order."""
        ...


class Context:
    """What tagged posts showed: those of this batch, and the stored ones that it needs."""

    def __init__(self, analyser: Analyser, crisis_line: float) -> None:
        self._analyser = analyser
        self._crisis_line = crisis_line
        self._tagged: dict[PostKey, Tagged] = {}

    def recall(self, archive: Archive, memory: Memory, written: Iterable[Update]) -> None:
        """One query at most, and none unless a post continues a tagged one or lacks its link."""
        wanted: set[PostKey] = set()
        for arrival, before, after, *_ in written:
            member = memory.members.get(arrival.member)
            if member and member.record.last_tagged and after.at is not None:
                earlier = _posts_before(member, after.at, arrival.post)
                wanted.update((arrival.member, post) for post in earlier)
            if before.at is not None and not arrival.event.url:
                wanted.add((arrival.member, arrival.post))
        if wanted:
            self._tagged = {(post.member, post.post): post for post in archive.tagged(wanted)}

    def link(self, arrival: Arrival) -> str:
        """An edit that gives no link keeps the post's."""
        known = self._tagged.get((arrival.member, arrival.post))
        return arrival.event.url or (known.url if known else "")

    def note(self, member: Member, post: int, at: int, analysis: Analysis, url: str) -> None:
        """Replace what is known of a post."""
        record, key = member.record, (member.pseudonym, post)
        record.last_tagged = tuple(entry for entry in record.last_tagged if entry[1] != post)
        self._tagged.pop(key, None)
        if analysis.evidence:
            record.last_tagged = (*record.last_tagged, (at, post))[-_MOST_POSTS:]
            self._tagged[key] = Tagged.of(key, url, analysis)

    def read(
        self,
        member: Member,
        arrival: Arrival,
        at: int,
        alone: Analysis,
        corrector: Corrector | None,
    ) -> Analysis:
        """Context counts only where it shows something graver than any one message did. Otherwise
        each remark after a crisis would raise that crisis again, and be stored."""
        event = arrival.event
        if corrector:
            alone = self._beyond_the_joke(arrival, alone, corrector)
        if not member.record.last_tagged or not event.text:
            return alone
        keys = ((arrival.member, post) for post in _posts_before(member, at, arrival.post))
        earlier = [self._tagged[key] for key in keys if key in self._tagged]
        if not earlier:
            return alone
        if corrector:
            earlier = [self._as_corrected(post, corrector) for post in earlier]
        sentences = [sentence for post in earlier for sentence in post.sentences]
        together = self._analyser.analyse_in_context(
            event.text, sentences, event.lang, event.is_reply
        )
        known = self._dangers(alone).union(*map(self._dangers, earlier))
        return together if together and self._dangers(together) - known else alone

    def _as_corrected(self, post: Tagged, corrector: Corrector) -> Tagged:
        """A known joke paged no one, so what follows it still has to."""
        is_crisis = post.crisis_score >= self._crisis_line
        if post.attempt or not is_crisis or not any(map(corrector.is_joke, post.sentences)):
            return post
        sentences = tuple(_FOR_A_JOKE if corrector.is_joke(s) else s for s in post.sentences)
        return replace(post, sentences=sentences, crisis_score=0.0)

    def _beyond_the_joke(self, arrival: Arrival, alone: Analysis, corrector: Corrector) -> Analysis:
        """Where a known joke would keep a new post from paging, the words after it may yet."""
        event, alerting = arrival.event, corrector.alerting(arrival.post, alone)
        is_lowered = alerting.crisis_score < self._crisis_line <= alone.crisis_score
        if not is_lowered or Symptom.SUICIDALITY not in alerting.symptoms:
            return alone
        jokes = [e.sentence for e in alone.evidence if corrector.is_joke(e.sentence)]
        text = clean(event.text or "", event.is_reply)
        if not (jokes and (rest := text.partition(jokes[0])[2].strip())):
            return alone
        after = self._analyser.analyse_in_context(rest, [_FOR_A_JOKE], event.lang, False)
        after = after or self._analyser.analyse([rest], [event.lang])[0]
        raised = {e.sentence: e for e in after.evidence if e.crisis_score >= self._crisis_line}
        kept = [e for e in alone.evidence if e.sentence not in raised]
        return replace(alone, evidence=(*kept, *raised.values()), attempt=after.attempt)

    def _dangers(self, post: Analysis | Tagged) -> set[str]:
        found = {
            "crisis": post.crisis_score >= self._crisis_line,
            "attempt": post.attempt,
            "urgent concern": post.concern is Concern.URGENT,
        }
        return {danger for danger, present in found.items() if present}


def _posts_before(member: Member, at: int, post: int) -> list[int]:
    """The tagged posts that this one may continue, oldest first."""
    return [
        earlier
        for earlier_at, earlier in sorted(member.record.last_tagged, key=itemgetter(0))
        if earlier != post and 0 <= at - earlier_at <= CONTEXT_SPAN
    ]
