"""The shell around the core that the embedded runner and the Faust agent share."""

import logging
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from threading import Lock

from msgspec.structs import replace

from fortnight.processors.arrivals import Arrival, arrivals_of
from fortnight.processors.batch import Results
from fortnight.processors.core import Core
from fortnight.processors.memory import NOBODY, WINDOW_KEYS
from fortnight.schemas.concerns import ConcernRow
from fortnight.schemas.errors import FortnightError
from fortnight.schemas.events import Event, Rejected
from fortnight.schemas.rows import AlertRow, CheckpointRow, Row
from fortnight.streams.runtime.read_ahead import ReadAheadAnalyser
from fortnight.streams.runtime.resolver import Resolver
from fortnight.streams.store import checkpoints, corrections
from fortnight.streams.store.archive import StoredArchive
from fortnight.streams.store.consent import ConsentLists
from fortnight.streams.store.dead_letters import store_dead_letters
from fortnight.streams.store.history import drop_superseded
from fortnight.streams.store.store import Store

logger = logging.getLogger(__name__)

_MEMBERS_A_TICK = 2_000

Owns = Callable[[str], bool]


@dataclass
class Tally:
    """What became of a batch. On Kafka a sink knows only that the events were taken.

    `live_concerns` counts the reports and worried posts that now wait for the `Resolver`.
    """

    accepted: int = 0
    duplicates: int = 0
    rejected: int = 0
    live_concerns: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    alerts: list[AlertRow] = field(default_factory=list)
    set_aside: dict[tuple[str | None, str], Rejected] = field(default_factory=dict)

    def add(self, other: "Tally") -> None:
        self.accepted += other.accepted
        self.duplicates += other.duplicates
        self.rejected += other.rejected
        self.live_concerns += other.live_concerns
        self.skipped += other.skipped
        self.alerts += other.alerts
        self.set_aside |= other.set_aside


class Pipeline:
    """Loads a batch's checkpoints, runs the core and stores its rows. It keeps no state.

    Each call blocks until its rows are stored, or raises `StoreUnavailable`; it can then be
    repeated, here or in another process. One process at a time may handle a given author.
    """

    def __init__(
        self, core: Core, store: Store, consent: ConsentLists, analyser: ReadAheadAnalyser
    ) -> None:
        self.analyser = analyser
        self._core = core
        self._store = store
        self._consent = consent
        self._archive = StoredArchive(store)
        self._lock = Lock()
        self._outranked: int | None = None
        self.resolver = Resolver(store, core.pseudonyms, consent)

    def process(self, events: Sequence[Event], logged_at: Sequence[int] = ()) -> Tally:
        """A deletion that names no author is only noted: `pending_deletions` gives it one.
        Events from Kafka come with their records' times, in milliseconds."""
        tally = Tally()
        arrivals = arrivals_of(events, self._core.pseudonyms, datetime.now(UTC), logged_at)
        with self._lock:
            arrivals = self._consent.admit(arrivals, tally.skipped)
            self._run(self._without_ambiguous_deletions(arrivals, tally), tally)
        return tally

    def warm_up(self) -> None:
        """Load every model now, so that the first crisis does not wait for them."""
        now = datetime.now(UTC)
        text = "I feel hopeless. I want to die at 5. I mean it. " * 4
        probe = Event(id="probe", author="probe", created_at=now, text=text)
        self._core.process(arrivals_of([probe], self._core.pseudonyms, now), [])

    def pending_deletions(self) -> list[Event]:
        """Recent deletions that named no author, now addressed to the author of their post."""
        return checkpoints.readdressed_deletions(self._store)

    def close_replay(self, newest: datetime, owns: Owns | None = None) -> list[AlertRow]:
        """Bring every member to the time of a replay's newest post."""
        return self._tick(self._due(newest, owns), newest)

    def follow_clock(self, now: datetime, owns: Owns | None = None) -> list[AlertRow]:
        """Let silent members' posts expire. Members of a replay under way follow its data."""
        self.apply_corrections(owns)
        due = self._due(now, owns)
        # Asked second, so that a replay which has only just begun is not missed.
        if any(member.history for member in due) and checkpoints.replay_is_recent(self._store):
            due = [member for member in due if not member.history]
        return self._tick(due, now)

    def apply_corrections(self, owns: Owns | None = None, caught_up: bool = True) -> None:
        """Re-score the members whose tags have been marked as wrong, or restored. Until this
        worker has caught up, a stalled one may store over that, so it is then done again."""
        store = self._store
        for member, author in corrections.authors_to_rescore(store).items():
            if owns and not owns(author):
                continue
            with self._lock:
                rows = corrections.all_corrections(store, member)
                results = self._core.correct(
                    checkpoints.select(store, WINDOW_KEYS, [member]),
                    rows,
                    corrections.whole_posts(store, member),
                    corrections.evidence_of(store, [member]),
                )
                drop_superseded(store, results.reassessed)
                self._save(results)
                if caught_up:
                    store.insert([replace(row, applied=True) for row in rows if not row.applied])

    def _run(self, arrivals: list[Arrival], tally: Tally) -> None:
        if not arrivals:
            return
        outranked = self._version_to_outrank(arrivals[0])
        loaded, now = checkpoints.load(self._store, arrivals), datetime.now(UTC)
        try:
            results = self._core.process(arrivals, loaded, self._archive, now, outranked)
        except (FortnightError, MemoryError):
            raise
        except Exception as error:
            self._isolate(arrivals, error, tally)
            return
        self._outranked = None
        self._save(results)
        self._outranked = outranked
        repeats = len(arrivals) - results.accepted
        concerns = sum(not concern.history for concern in results.concerns)
        tally.add(Tally(results.accepted, repeats, live_concerns=concerns, alerts=results.alerts))

    def _version_to_outrank(self, arrival: Arrival) -> int:
        """Embedded, versions follow the clock. If that has been set back, the rows which a failed
        batch left would outrank later ones. Kafka brings a failed batch again with the same
        versions, and raising them would let a stalled worker outrank the one that took over."""
        if arrival.logged_at is not None:
            return 0
        if self._outranked is None:
            return checkpoints.greatest_version(self._store)
        return self._outranked

    def _isolate(self, arrivals: list[Arrival], error: Exception, tally: Tally) -> None:
        """One event that breaks the core must not hold up the crises behind it."""
        if len(arrivals) > 1:
            self._run(arrivals[: len(arrivals) // 2], tally)
            self._run(arrivals[len(arrivals) // 2 :], tally)
            return
        # If the core fails on this too then no event is to blame, and none is set aside.
        self.warm_up()
        # The error's message may quote the post.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        reason = f"processing raised {type(error).__name__} in {frame.name}, line {frame.lineno}"
        logger.error("An event went to the dead letters: %s", reason)
        self._reject([arrivals[0].event], "pipeline", reason, tally)

    def _reject(self, events: list[Event], place: str, reason: str, tally: Tally) -> None:
        rejected = [Rejected.of(event, place, reason) for event in events]
        store_dead_letters(self._store, self._core.pseudonyms, self._consent, rejected)
        tally.rejected += len(rejected)
        tally.set_aside |= {(e.author, e.id): r for e, r in zip(events, rejected, strict=True)}

    def _due(self, now: datetime, owns: Owns | None) -> list[checkpoints.Due]:
        due = checkpoints.due_members(self._store, now, datetime.now(UTC), with_authors=bool(owns))
        return [member for member in due if owns is None or owns(member.author)]

    def _tick(self, due: list[checkpoints.Due], now: datetime) -> list[AlertRow]:
        alerts: list[AlertRow] = []
        for start in range(0, len(due), _MEMBERS_A_TICK):
            members = due[start : start + _MEMBERS_A_TICK]
            with self._lock:
                windows = checkpoints.select(self._store, WINDOW_KEYS, (m.member for m in members))
                results = self._core.tick(windows, now, self._archive, datetime.now(UTC))
                known = drop_superseded(self._store, results.reassessed)
                self._save(results)
            alerts += [alert for alert in results.alerts if alert.id not in known]
        return alerts

    def _without_ambiguous_deletions(self, arrivals: list[Arrival], tally: Tally) -> list[Arrival]:
        nameless = {arrival.post for arrival in arrivals if arrival.member == NOBODY}
        if not nameless:
            return arrivals
        authors = checkpoints.members_by_post(self._store, nameless)
        for arrival in arrivals:
            if arrival.post in nameless and arrival.member != NOBODY:
                authors[arrival.post].add(arrival.member)
        kept, rejected = [], []
        for arrival in arrivals:
            if arrival.member == NOBODY and len(authors[arrival.post]) > 1:
                rejected.append(arrival.event)
            else:
                kept.append(arrival)
        reason = "several authors have a post with this id; name the author"
        self._reject(rejected, "deletion", reason, tally)
        return kept

    def _save(self, results: Results) -> None:
        # Confirming a write costs a query, so rows whose order does not matter share one.
        together: list[Sequence[Row]] = []
        for rows in filter(None, results.in_storing_order()):
            if isinstance(rows[0], AlertRow | ConcernRow | CheckpointRow):
                self._store.insert_all(together)
                self._store.insert(rows)
                together = []
            else:
                together.append(rows)
        self._store.insert_all(together)
        members = [standing.member for standing in results.standings]
        self._consent.purge_erased(members + [concern.member for concern in results.concerns])
