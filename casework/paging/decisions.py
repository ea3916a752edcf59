"""Applies the paging rule to each case that changes, and stores what it decides."""

from collections import defaultdict
from datetime import datetime
from operator import attrgetter

from fortnight.casework.case_book import CaseBook
from fortnight.processors.paging import STORM_WINDOW, decide
from fortnight.processors.storms import STORM_COPIES, Storm
from fortnight.schemas.cases import CaseState, CaseStateRow, Decision, OpenAlert, Verdict
from fortnight.schemas.rows import AlertKind, Consent
from fortnight.streams.runtime.installation import Installation
from fortnight.streams.store.cases import stored_states, words_behind


class Decisions:
    """For one thread, and made anew whenever this server takes over the paging. After a failure of
    the store, any call can be made again, and nothing is lost."""

    def __init__(self, installation: Installation) -> None:
        self._store, self._consent = installation.store, installation.consent
        self.book = CaseBook(self._store, decides=True)
        self.erased: set[str] = set()
        self._states = {row.member: row for row in stored_states(self._store)}
        self._changed = set(self._states)
        self._unsaved: dict[str, Decision] = {}
        self._unsaved_states: dict[str, CaseStateRow] = {}
        self._storms: defaultdict[AlertKind, Storm] = defaultdict(Storm)
        # The recent alerts, and those of them whose words have not been compared yet.
        self._recent: dict[str, datetime] = {}
        self._uncompared: dict[str, OpenAlert] = {}

    @property
    def waiting_in_storm(self) -> int:
        return sum(state.in_storm for state in self._states.values())

    def update(self, now: datetime, also: set[str]) -> set[str]:
        """Gives the members whose case has changed, with those in `also`."""
        book = self.book
        self._changed |= book.refresh(now) | also
        entries = self._consent.look_up(self._changed)
        # An erasure empties one table after another, and what is left must not page meanwhile.
        self.erased = {member for member, entry in entries.items() if entry is Consent.ERASED}
        for member in self.erased:
            book.records.pop(member, None)
        storm = self._newly_in_storm(now)
        if storm:
            cases = book.cases.values()
            self._changed |= {c.member for c in cases if not storm.keys().isdisjoint(c.alerts)}
        for member in self._changed:
            if record := book.records.get(member):
                # A record that was read again lacks what could not be stored yet.
                record.decisions += filter(None, (self._unsaved.get(a.id) for a in record.alerts))
                before = {decision.alert: decision for decision in record.decisions}
                record.decisions = decide(record, now, book.absent, storm)
                self._unsaved |= {d.alert: d for d in record.decisions if d != before.get(d.alert)}
            book.work_out(member, now)
            self._note_state(member)
        changed, self._changed = self._changed, set()
        return changed

    def save(self) -> None:
        self._store.insert(list(self._unsaved.values()))
        self._unsaved.clear()
        self._store.insert(list(self._unsaved_states.values()))
        self._unsaved_states.clear()

    def _newly_in_storm(self, now: datetime) -> dict[str, str]:
        """No words are read until there are enough recent alerts to make a storm. An alert that
        was stored while no server ran counts as recent, however old it is."""
        since = now - STORM_WINDOW
        self._recent = {alert: at for alert, at in self._recent.items() if at > since}
        self._uncompared = {k: a for k, a in self._uncompared.items() if k in self._recent}
        if not self._recent:
            self._storms.clear()
        groups: dict[str, str] = {}
        for member in self._changed & self.book.records.keys():
            record = self.book.records[member]
            groups |= {decision.alert: decision.group for decision in record.decisions}
            for alert in record.alerts:
                is_recent = alert.stored_at > since or alert.id not in groups
                if is_recent and alert.id not in self._recent:
                    self._recent[alert.id], self._uncompared[alert.id] = alert.stored_at, alert
        if len(self._recent) <= STORM_COPIES or not self._uncompared:
            return {}
        words = words_behind(self._store, self._uncompared.values())
        found: dict[str, str] = {}
        for alert in sorted((self._uncompared[key] for key in words), key=attrgetter("stored_at")):
            found |= self._storms[alert.kind].add(alert, words[alert.id], groups.get(alert.id, ""))
        self._uncompared.clear()
        return found

    def _note_state(self, member: str) -> None:
        state = CaseStateRow(member, CaseState.NEW, [], in_storm=False)
        if case := self.book.cases.get(member):
            verdicts = {d.alert: d.verdict for d in self.book.records[member].decisions}
            in_storm = any(verdicts[alert] is Verdict.STORM for alert in case.unacknowledged)
            state = CaseStateRow(member, case.state, case.alerts, in_storm)
        before = self._states.pop(member, None)
        if case:
            self._states[member] = state
        if (case or before) and state != before and member not in self.erased:
            self._unsaved_states[member] = state
