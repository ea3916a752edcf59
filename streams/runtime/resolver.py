"""The shell around `processors.resolving`: it gathers the facts, and stores the alerts."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from threading import Lock

from fortnight.processors.concern_rows import clues_of
from fortnight.processors.directory import Facts
from fortnight.processors.pseudonyms import Pseudonyms, loosely
from fortnight.processors.resolving import resolve
from fortnight.schemas.concerns import ConcernRow, Progress
from fortnight.schemas.rows import AlertRow
from fortnight.streams.store import concerns as stored
from fortnight.streams.store.checkpoints import replay_is_recent
from fortnight.streams.store.concerns import Unresolved
from fortnight.streams.store.consent import ConsentLists, Names
from fortnight.streams.store.store import Store

_AT_A_TIME = 500
_WAIT_FOR_A_PARENT = timedelta(days=1)


class Resolver:
    """One process at a time may resolve. A call that fails can be repeated, to the same rows."""

    def __init__(self, store: Store, pseudonyms: Pseudonyms, consent: ConsentLists) -> None:
        self._store = store
        self._pseudonyms = pseudonyms
        self._consent = consent
        self._lock = Lock()

    def due(self, replay_is_over: bool = False) -> list[Unresolved]:
        """History waits for the end of its replay, or else for an hour with no more of it."""
        concerns = stored.unresolved_concerns(self._store)
        history = [concern for concern in concerns if concern.history]
        if replay_is_over:
            return history + self._live(concerns)
        left = [concern for concern in history if concern.state is Progress.PENDING]
        if left and replay_is_recent(self._store):
            left = []
        return self._live(concerns) + left

    def _live(self, concerns: list[Unresolved]) -> list[Unresolved]:
        recently = datetime.now(UTC) - _WAIT_FOR_A_PARENT
        live = [concern for concern in concerns if not concern.history]
        awaited = {
            c.parent for c in live if c.state is Progress.WAITING and c.received_at > recently
        }
        arrived = stored.stored_among(self._store, awaited) if awaited else set()
        return [c for c in live if c.state is Progress.PENDING or c.parent in arrived]

    def resolve(self, due: Sequence[Unresolved]) -> list[AlertRow]:
        alerts: list[AlertRow] = []
        for start in range(0, len(due), _AT_A_TIME):
            with self._lock:
                ids = [concern.id for concern in due[start : start + _AT_A_TIME]]
                concerns = stored.concerns_by_id(self._store, ids)
                if concerns := [c for c in concerns if c.state is not Progress.RESOLVED]:
                    alerts += self._resolve(concerns)
        return alerts

    def _resolve(self, concerns: list[ConcernRow]) -> list[AlertRow]:
        result = resolve(concerns, self._facts(concerns), self._pseudonyms)
        # The concerns come last: until they are stored, they count as unresolved.
        self._store.insert(result.identities)
        self._store.insert(result.alerts)
        stored.withdraw_untouched_alerts(self._store, result.misplaced)
        self._store.insert(result.concerns)
        stored.drop_concerns(self._store, result.refused)
        self._consent.purge_erased(
            key for row in result.concerns for key in (row.member, row.reporter, row.reporter_key)
        )
        return result.alerts

    def _facts(self, concerns: list[ConcernRow]) -> Facts:
        store, pseudonyms = self._store, self._pseudonyms
        clues = list(map(clues_of, concerns))
        candidates = [candidate for clue in clues for candidate in clue.candidates]
        names = {loosely(c.name) for c in candidates} | {loosely(c.reporter_name) for c in concerns}
        names.discard("")
        replied_to = {clue.reply_to_author for clue in clues} - {""}
        authors = replied_to | {candidate.author for candidate in candidates} - {""}

        posts = []
        if replied_to or any(concern.parent for concern in concerns):
            posts = stored.posts_replied_to(store, concerns, {*map(pseudonyms.member, replied_to)})
        members = {*map(pseudonyms.member, authors), *(post.member for post in posts)}
        members |= {concern.reporter for concern in concerns if concern.reporter}
        people = stored.people_named(store, names, members)
        members |= {person.member for person in people}
        keys = {c.reporter_key for c in concerns} | {pseudonyms.alias(p.author) for p in people}
        earlier = stored.related_concerns(store, concerns, members, keys)
        if others := {concern.member for concern in earlier if concern.member} - members:
            people += stored.people_named(store, (), others)
            earlier = stored.related_concerns(store, concerns, members | others, keys)

        everyone: set[Names] = {(person.author, person.handle) for person in people}
        known = {person.author for person in people}
        everyone |= {(author, None) for author in authors - known}
        refused = {pseudonyms.member(name or "") for name, _ in self._consent.refusals(everyone)}
        return Facts(people, posts, earlier, refused, self._consent.refused_names(names))
