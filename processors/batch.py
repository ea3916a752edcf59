"""Applies one batch's updates to its members, and collects the rows that they give."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from fortnight.processors import post_rows
from fortnight.processors.arrivals import Arrival, Update
from fortnight.processors.assessing import Assessor
from fortnight.processors.concern_rows import concern_of_post, concern_of_report
from fortnight.processors.context import Context
from fortnight.processors.corrections import Corrector
from fortnight.processors.memory import NOBODY, Member, Memory, Record, encode_state
from fortnight.processors.moments import DAY, day_number, from_millis, to_millis
from fortnight.processors.pseudonyms import Pseudonyms
from fortnight.processors.reassessing import observation_of, reassess
from fortnight.processors.sensitivity import Sensitivity
from fortnight.processors.window import SPAN, Observation, observe
from fortnight.schemas.analysis import Analysis
from fortnight.schemas.concerns import ConcernRow
from fortnight.schemas.corrections import CorrectionRow
from fortnight.schemas.rows import (
    AlertKind,
    AlertPostRow,
    AlertRow,
    AssessmentRow,
    CheckInRow,
    CheckpointRow,
    EvidenceRow,
    IdentityRow,
    PostRow,
    Row,
    StandingRow,
    Trigger,
)

_NO_TEXT = Analysis()
_FINAL_VERSION = 2**63 - 1
_TRIGGERS = {"post": Trigger.POST, "edit": Trigger.EDIT, "deletion": Trigger.DELETION}


@dataclass
class Results:
    """`reassessed` gives the moment before which a member's stored history is superseded."""

    accepted: int = 0
    reassessed: dict[str, int] = field(default_factory=dict)
    identities: dict[str, IdentityRow] = field(default_factory=dict)
    evidence: list[EvidenceRow] = field(default_factory=list)
    alert_posts: list[AlertPostRow] = field(default_factory=list)
    alerts: list[AlertRow] = field(default_factory=list)
    concerns: list[ConcernRow] = field(default_factory=list)
    posts: list[PostRow] = field(default_factory=list)
    check_ins: list[CheckInRow] = field(default_factory=list)
    assessments: list[AssessmentRow] = field(default_factory=list)
    standings: list[StandingRow] = field(default_factory=list)
    checkpoints: list[CheckpointRow] = field(default_factory=list)

    def in_storing_order(self) -> list[Sequence[Row]]:
        """An alert follows what its case shows first, and precedes the evidence, which may blank
        the context that it was read in. A concern follows the posts that it may refer to.
        Checkpoints come last: until they are stored, the batch counts as unseen, and running it
        again gives the same rows."""
        return [
            list(self.identities.values()),
            self.alert_posts,
            self.check_ins,
            self.alerts,
            self.evidence,
            self.posts,
            self.concerns,
            self.assessments,
            self.standings,
            self.checkpoints,
        ]


class Batch:
    def __init__(
        self,
        memory: Memory,
        assessor: Assessor,
        context: Context,
        pseudonyms: Pseudonyms,
        sensitivity: Sensitivity,
        zone: tzinfo,
    ) -> None:
        self.context = context
        self._memory = memory
        self._assessor = assessor
        self._pseudonyms = pseudonyms
        self._sensitivity = sensitivity
        self._zone = zone
        self._results = Results()
        self._changed: dict[str, Member] = {}
        self._seen_versions: dict[tuple[str, int], int] = {}

    def take(self, update: Update, analysis: Analysis | None) -> None:
        """`analysis` is of the post read alone, for an event that has one."""
        arrival, millis, results = update.arrival, update.after.at, self._results
        event, key = arrival.event, (arrival.member, arrival.post)
        results.accepted += 1
        received = to_millis(arrival.received_at)
        logged = received if arrival.logged_at is None else arrival.logged_at
        if update.meets_deletion:
            is_settled = event.kind == "deletion"
            self._seen_versions[NOBODY, arrival.post] = _FINAL_VERSION - (not is_settled)
        if millis is None:
            # Only a deletion is known. The post may yet arrive, and must stay deleted.
            self._mark_seen(key, logged)
            return
        at = from_millis(millis)
        if event.kind == "report":
            # These are someone else's words, so the member's own state is left alone.
            self._mark_seen(key, logged * 1000)
            concern = concern_of_report(arrival, at, analysis, self._pseudonyms)
            results.concerns += [concern] if concern else []
            return
        member = self._member(arrival, millis, received, bool(analysis and analysis.evidence))
        member.count_event(logged, self._memory.outranked)
        self._mark_seen(key, member.version)
        if event.kind == "check_in":
            row, alert = post_rows.check_in_rows(arrival, at, self._pseudonyms)
            results.check_ins.append(row)
            results.alerts += [alert] if alert else []
            self._assessor.advance(member, millis if event.history else received)
            return
        corrector = self._corrector(member) if member.record.marks else None
        analysis = (
            self.context.read(member, arrival, millis, analysis, corrector)
            if analysis
            else _NO_TEXT
        )
        url = self.context.link(arrival) if analysis.evidence else ""
        if update.is_latest:
            kept = _NO_TEXT if update.after.deleted else analysis
            day = day_number(at, self._zone)
            counted = corrector.counted(arrival.post, kept) if corrector else kept
            self._replace_post(member, update, at, day, kept, counted, url)
            self._move_window(member, update, received, observe(millis, arrival.post, day, counted))
        # A crisis counts even if a later edit or deletion got here first.
        if analysis.symptoms:
            alerting = corrector.alerting(arrival.post, analysis) if corrector else analysis
            self._alert(update, at, alerting, url)
        if analysis.concern:
            results.concerns.append(concern_of_post(arrival, at, analysis, url, self._pseudonyms))

    def tick(self, member: Member, now: int, posts: list[PostRow], rewound: bool) -> None:
        member.version += 1
        self._changed[member.pseudonym] = member
        if member.record.out_of_order:
            self._results.reassessed[member.pseudonym] = reassess(member, posts, self._assessor)
        if rewound:
            self._assessor.notice(member, Trigger.EXPIRY, member.last.live, None)
        self._assessor.expire(member, now)

    def correct(
        self,
        member: Member,
        corrections: Sequence[CorrectionRow],
        posts: list[PostRow],
        evidence: Sequence[EvidenceRow],
    ) -> None:
        """Takes all of the member's corrections, posts and evidence."""
        marks = (c.mark for c in corrections if c.wrong)
        member.record.marks = tuple(marks)
        changed = {correction.words for correction in corrections if not correction.applied}
        recounted = list(self._corrector(member).recount(posts, evidence, changed))
        for post in recounted:
            member.window.add(observation_of(post))
            member.record.out_of_order |= post.history
        self.tick(member, member.window.now, posts, rewound=False)
        self._assessor.notice(member, Trigger.CORRECTION, member.last.live, None)
        for post in recounted:
            post.version = member.version
        self._results.posts += recounted

    def finish(self, tagger_version: str) -> Results:
        results = self._results
        results.assessments, alerts = self._assessor.conclude(tagger_version)
        results.alerts += alerts
        results.checkpoints = [
            CheckpointRow(post, member, version, encode_state(self._memory.seen[member, post]))
            for (member, post), version in self._seen_versions.items()
        ]
        for member in self._changed.values():
            results.standings.append(self._assessor.standing(member))
            results.checkpoints += member.checkpoints()
        return results

    def _mark_seen(self, key: tuple[str, int], version: int) -> None:
        """What is now known of a post replaces what was, whatever the clocks have done."""
        last = self._seen_versions.get(key, self._memory.versions.get(key, 0))
        self._seen_versions[key] = max(version, last + 1)

    def _corrector(self, member: Member) -> Corrector:
        line = self._sensitivity.crisis_score
        return Corrector(member.pseudonym, member.record.marks, self._pseudonyms, line)

    def _alert(self, update: Update, at: datetime, analysis: Analysis, url: str) -> None:
        arrival = update.arrival
        alert = post_rows.post_alert(arrival, at, analysis, self._sensitivity, self._pseudonyms)
        if not alert:
            return
        self._results.alerts.append(alert)
        # Words that their author has taken back are kept only for a live crisis.
        stands = update.is_latest and not update.after.deleted
        if stands or (alert.kind is AlertKind.CRISIS and not alert.history):
            self._results.alert_posts.append(post_rows.alert_post_row(alert, arrival.event, url))

    def _replace_post(
        self,
        member: Member,
        update: Update,
        at: datetime,
        day: int,
        analysis: Analysis,
        counted: Analysis,
        url: str,
    ) -> None:
        arrival, before, after = update[:3]
        row = post_rows.post_row(arrival, member.version, at, day, counted, self._pseudonyms)
        if counted is not analysis:
            row.uncorrected_severity = analysis.severity
        row.deleted, row.history = after.deleted, not after.live
        self._results.posts.append(row)
        # Even for an unseen post: a batch that failed may have stored an earlier version's text.
        replaces = before.at is not None or after.deleted or arrival.event.kind == "edit"
        if analysis.symptoms or replaces:
            evidence = post_rows.evidence_row(arrival, member.version, at, analysis, url)
            evidence.deleted = after.deleted
            self._results.evidence.append(evidence)
        if analysis.evidence or replaces:
            self.context.note(member, arrival.post, to_millis(at), analysis, url)

    def _move_window(
        self, member: Member, update: Update, received: int, observed: Observation
    ) -> None:
        arrival, before, after = update[:3]
        event, live, millis = arrival.event, member.last.live, observed.at
        if event.kind != "deletion":
            live = not event.history
            member.record.out_of_order |= event.history and millis < member.window.now
            self._assessor.advance(member, received if live else millis)
        if before.at is not None:
            member.window.remove(before.at, arrival.post)
            member.revised.add(arrival.post)
        if not after.deleted:
            member.window.add(observed)
        # History that the window has left behind does not make a live member a replayed one.
        if live or member.window.covers(millis) or not member.last.live:
            self._assessor.notice(member, _TRIGGERS[event.kind], live, arrival.received_at)

    def _member(self, arrival: Arrival, at: int, received: int, is_tagged: bool) -> Member:
        event, pseudonym = arrival.event, arrival.member
        member = self._memory.members.get(pseudonym)
        if member is None:
            member = Member(pseudonym, 0, Record(first_fortnight=received // SPAN))
            self._memory.members[pseudonym] = member
        record, known = member.record, (member.record.handle, member.record.identity_day)
        if event.handle:
            seen_at = min(to_millis(event.edited_at), received) if event.edited_at else at
            member.take_handle(event.handle, seen_at)
        record.identity_day = received // DAY
        # A tagged post may open a case, which must have a name whatever became of the last row.
        if is_tagged or (record.handle, record.identity_day) != known:
            self._results.identities[pseudonym] = IdentityRow(
                pseudonym, event.author or NOBODY, record.handle
            )
        self._changed[pseudonym] = member
        return member
