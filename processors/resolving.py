"""Decides whom each concern is about, and which alert it raises.

A friend and the member they fear for may be on different partitions, so this runs apart from the
core's batches, once everything that arrived earlier is stored. A live concern is judged only by
what was posted before it, so it does not matter how much more has been stored by then.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from msgspec.structs import replace

from fortnight.processors.concern_rows import clues_of
from fortnight.processors.context import CONTEXT_SPAN
from fortnight.processors.directory import ONE_DAY, Directory, Facts, KnownPost, Person, Refused
from fortnight.processors.pseudonyms import Pseudonyms
from fortnight.schemas.concerns import Clues, ConcernRow, Progress, Source, Voice
from fortnight.schemas.events import WITHHELD
from fortnight.schemas.rows import AlertKind, AlertRow, Cause, IdentityRow

PAGES_A_DAY = 3
_CONSECUTIVE = timedelta(milliseconds=CONTEXT_SPAN)
_MEANWHILE = "-meanwhile"
_CAUSES = {Source.REPLY: Cause.REPLIES, Source.RESPONDER: Cause.RESPONDER}


@dataclass
class Resolution:
    """`refused` holds the ids of concerns that may not be kept. `misplaced` holds those of alerts
    that were put on a reply's writer, and are now known to be about someone else."""

    identities: list[IdentityRow] = field(default_factory=list)
    alerts: list[AlertRow] = field(default_factory=list)
    concerns: list[ConcernRow] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    misplaced: list[str] = field(default_factory=list)


def in_order(concern: ConcernRow) -> tuple[datetime, int, str, int, str]:
    """Ties go by the source's own numbering, never by arrival."""
    return concern.at, len(concern.post_id), concern.post_id, concern.revision, concern.id


def resolve(concerns: Iterable[ConcernRow], facts: Facts, pseudonyms: Pseudonyms) -> Resolution:
    resolver = _Resolver(facts, pseudonyms)
    for concern in sorted(concerns, key=in_order):
        try:
            resolver.take(concern)
        except Refused:
            resolver.resolution.refused.append(concern.id)
    return resolver.resolution


def alert_for(concern: ConcernRow) -> AlertRow:
    return AlertRow(
        id=concern.alert,
        member=concern.member,
        kind=AlertKind.CRISIS if concern.is_crisis else AlertKind.REVIEW,
        at=concern.at,
        received_at=concern.received_at,
        history=concern.history,
        post=concern.parent if concern.source is Source.REPLY else 0,
        score=1.0 if concern.is_crisis else 0.5,
        cause=_CAUSES.get(concern.source, Cause.REPORT),
        about_someone_else=concern.about_someone_else,
    )


class _Resolver:
    def __init__(self, facts: Facts, pseudonyms: Pseudonyms) -> None:
        self.resolution = Resolution()
        self._directory = Directory(facts)
        self._pseudonyms = pseudonyms
        self._pages: dict[str, list[ConcernRow]] = defaultdict(list)
        self._written: dict[str, list[ConcernRow]] = defaultdict(list)
        self._by_post: dict[tuple[str, int], ConcernRow] = {}
        self._replies: dict[str, list[ConcernRow]] = defaultdict(list)
        for concern in sorted(facts.earlier, key=in_order):
            self._remember(concern)

    def take(self, concern: ConcernRow) -> None:
        clues, was_waiting = clues_of(concern), concern.state is Progress.WAITING
        concern = replace(concern, state=Progress.RESOLVED)
        if concern.source is Source.REPORT:
            concern = self._with_reporter(concern)
        named = self._first_named(concern, clues)
        if named:
            taken = self._about(concern, named, clues.handle)
        elif clues.voice is Voice.OUTSIDER:
            taken = self._unnamed(concern, clues)
        elif not self._lacks_its_parent(concern, clues):
            taken = self._by_reply(concern, clues)
        elif was_waiting:
            return
        else:
            # It is taken again when its parent arrives, but an emergency cannot wait for that.
            self.resolution.concerns.append(replace(concern, state=Progress.WAITING))
            if _is_plea(concern, clues):
                return
            taken = self._unnamed(replace(concern, id=concern.id + _MEANWHILE), clues)
        if was_waiting:
            self._withdraw_stand_in(taken)
        taken = replace(taken, clues="")
        if not taken.member:
            taken = replace(taken, text="", url="")  # Nobody will ever be shown it.
        self.resolution.concerns.append(taken)
        self._remember(taken)

    def _withdraw_stand_in(self, taken: ConcernRow) -> None:
        """The alert that sat with the writer goes only if one as grave takes its place, and no
        other revision of the reply, which may be about another person, rests on it."""
        written = self._written[taken.reporter]
        stand_in = next((c for c in written if c.id == taken.id + _MEANWHILE), None)
        if (
            stand_in
            and stand_in.about_someone_else
            and taken.alert not in ("", stand_in.alert)
            and taken.is_crisis >= stand_in.is_crisis
            and all(c.id.endswith(_MEANWHILE) for c in written if c.alert == stand_in.alert)
        ):
            self.resolution.misplaced.append(stand_in.alert)

    def _lacks_its_parent(self, concern: ConcernRow, clues: Clues) -> bool:
        """And so does not know whom it answers."""
        return bool(concern.parent) and not (clues.reply_to_author or self._parent(concern, ""))

    def _with_reporter(self, report: ConcernRow) -> ConcernRow:
        """A reporter is one person whether they are named by id or by handle."""
        if not report.reporter_name:
            return report
        known = self._directory.named(report.reporter_name, report)
        if not known:
            return report
        self._directory.check(known.member)
        return replace(
            report,
            reporter=known.member,
            reporter_key=self._pseudonyms.alias(known.author),
            reporter_name=known.author,
            reporter_handle=known.handle,
        )

    def _first_named(self, concern: ConcernRow, clues: Clues) -> Person | None:
        for candidate in clues.candidates:
            person = self._directory.named(candidate.name, concern)
            if not person and candidate.author:
                person = Person(self._pseudonyms.member(candidate.author), candidate.author)
            if person and (person.member != concern.reporter or concern.source is Source.REPORT):
                return person
        return None

    def _by_reply(self, concern: ConcernRow, clues: Clues) -> ConcernRow:
        if clues.reply_to_author == WITHHELD:
            raise Refused
        parent = self._parent(concern, clues.reply_to_author)
        if parent:
            person = self._directory.people.get(parent.member)
            concern = replace(concern, parent=parent.post, parent_at=parent.at)
        elif clues.reply_to_author:
            person = Person(self._pseudonyms.member(clues.reply_to_author), clues.reply_to_author)
        else:
            person = None
        if not person or person.member == concern.reporter:
            return self._unnamed(concern, clues)
        if not (parent and parent.suicidal):
            if helping := self._by_post.get((person.member, concern.parent)):
                return self._in_a_helpers_thread(concern, clues, helping)
            # A friend who answers a question goes on speaking of the same person.
            if clues.voice is Voice.THEY and self._just_written(concern):
                return self._unnamed(concern, clues)
        if _is_plea(concern, clues):
            return self._worried_reply(concern, person)
        return self._about(concern, person)

    def _parent(self, concern: ConcernRow, author: str) -> KnownPost | None:
        """Where only the parent's author is given, it is taken to be their latest post."""
        member = self._pseudonyms.member(author) if author else None
        if concern.parent:
            return self._directory.post(concern.parent, member)
        return self._directory.latest_post(member, concern.at) if member else None

    def _in_a_helpers_thread(
        self, concern: ConcernRow, clues: Clues, helping: ConcernRow
    ) -> ConcernRow:
        """The parent's author is not the one at risk. The reply is about the same person."""
        person = None if helping.about_someone_else else self._directory.people.get(helping.member)
        if not person or person.member == concern.reporter:
            # Mostly it is advice to the helper, but it may be the first word of an emergency.
            is_new = concern.urgent and not helping.is_crisis
            return self._unnamed(concern, clues) if is_new else concern
        if not _is_plea(concern, clues):
            return self._about(concern, person)
        if helping.source is not Source.REPLY:
            return concern
        concern = replace(concern, parent=helping.parent, parent_at=helping.parent_at)
        return self._worried_reply(concern, person)

    def _unnamed(self, concern: ConcernRow, clues: Clues) -> ConcernRow:
        """It is about whomever the writer was just speaking of, or else sits with the writer."""
        if _is_plea(concern, clues):
            return concern  # A plea to nobody in particular raises nothing.
        last = self._just_written(concern) if clues.voice is not Voice.OUTSIDER else None
        if last and not last.about_someone_else and last.member in self._directory.people:
            return self._about(concern, self._directory.people[last.member])
        return self._raise(replace(concern, member=concern.reporter, about_someone_else=True))

    def _just_written(self, concern: ConcernRow) -> ConcernRow | None:
        written = reversed(self._written[concern.reporter])
        earlier = (c for c in written if c.post != concern.post or not c.about_someone_else)
        return next((c for c in earlier if concern.at - _CONSECUTIVE <= c.at <= concern.at), None)

    def _about(self, concern: ConcernRow, person: Person, handle: str = "") -> ConcernRow:
        self._directory.check(person.member)
        self._introduce(replace(person, handle=handle))
        return self._raise(replace(concern, member=person.member))

    def _raise(self, concern: ConcernRow) -> ConcernRow:
        def alert_id(kind: AlertKind) -> str:
            writer = concern.reporter if concern.source is Source.POST else ""
            return self._pseudonyms.key(concern.member, kind, Cause.REPORT, writer, concern.post)

        paged = self._pages_that_day(concern) - {alert_id(AlertKind.CRISIS)}
        is_crisis = concern.urgent and len(paged) < PAGES_A_DAY
        kind = AlertKind.CRISIS if is_crisis else AlertKind.REVIEW
        concern = replace(concern, alert=alert_id(kind), is_crisis=is_crisis)
        self.resolution.alerts.append(alert_for(concern))
        return concern

    def _pages_that_day(self, concern: ConcernRow) -> set[str]:
        """Live ones count from their receipt, so that no date on a report gets round the limit.
        A post that has paged is not counted against itself when it is edited or taken again."""

        def when(row: ConcernRow) -> datetime:
            return row.at if row.history else row.received_at

        return {
            other.alert
            for other in self._pages[_limit_key(concern)]
            if other.history == concern.history
            and abs(when(concern) - when(other)) < ONE_DAY
            and not (other.about_someone_else and other.post == concern.post)
        }

    def _worried_reply(self, reply: ConcernRow, person: Person) -> ConcernRow:
        self._directory.check(person.member)
        reply = replace(reply, source=Source.REPLY, member=person.member)
        thread = [r for r in self._replies[person.member] if _same_thread(r, reply)] + [reply]
        thread.sort(key=in_order)
        second = next((r for r in thread if r.reporter != thread[0].reporter), None)
        if not second:
            return reply
        parents = (self._directory.post(key, person.member) for key in {r.parent for r in thread})
        suicidal = sorted(post.post for post in parents if post and post.suicidal)
        kind = AlertKind.CRISIS if suicidal else AlertKind.REVIEW
        raised = next((r for r in thread if r.alert and r.is_crisis == bool(suicidal)), None)
        alert = raised.alert if raised else self._pseudonyms.key(person.member, kind, thread[0].id)
        reply = replace(reply, alert=alert, is_crisis=bool(suicidal))
        if not any(r.alert == alert and (reply.history or not r.history) for r in thread):
            self._introduce(person)
            parent = suicidal[0] if suicidal else reply.parent
            self.resolution.alerts.append(alert_for(replace(reply, parent=parent)))
        return reply

    def _introduce(self, person: Person) -> None:
        """A responder needs the name of someone who has never posted."""
        if person.member not in self._directory.people:
            self._directory.add(person)
            identity = IdentityRow(person.member, person.author, person.handle)
            self.resolution.identities.append(identity)

    def _remember(self, concern: ConcernRow) -> None:
        if concern.source is Source.REPLY:
            self._replies[concern.member].append(concern)
        elif concern.is_crisis:
            self._pages[_limit_key(concern)].append(concern)
        if concern.source in (Source.POST, Source.REPLY):
            self._by_post[concern.reporter, concern.post] = concern
            if concern.member:
                self._written[concern.reporter].append(concern)


def _is_plea(concern: ConcernRow, clues: Clues) -> bool:
    """Such as "please stay safe": worry that is addressed to the person, and tells no more."""
    return clues.voice is Voice.YOU and not concern.urgent


def _limit_key(concern: ConcernRow) -> str:
    """Reports that name no reporter are limited together, for each member that they are about."""
    return concern.reporter_key or concern.member


def _same_thread(one: ConcernRow, other: ConcernRow) -> bool:
    """Replies to a member's consecutive messages count as replies to one post."""
    if one.parent_at and other.parent_at:
        return abs(one.parent_at - other.parent_at) <= _CONSECUTIVE
    return one.parent == other.parent and bool(one.parent or abs(one.at - other.at) <= ONE_DAY)
