"""Keeps a crisis from waiting behind other people's long posts.

Tagging long posts is most of a batch's cost. When they pile up they are left out of the batch,
tagged on a thread of their own, and stored with a later batch.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from threading import Lock, Thread
from typing import Generic, TypeVar

from fortnight.schemas.events import Event
from fortnight.streams.runtime.ordering import weight_of
from fortnight.streams.runtime.read_ahead import Analyses, ReadAheadAnalyser
from fortnight.streams.store.consent import ConsentLists

Origin = TypeVar("Origin")

_LONG_POST = 400
# A batch tags its own long posts up to this many characters, which cost about as much as the rest.
_LONG_TEXT_A_BATCH, _LONG_TEXT_AN_EVENT = 5_000, 50
_RUN_WEIGHT = 8_000
_READY_WEIGHT = 100_000
# With fewer authors waiting than this, guessing who is in crisis costs more time than it saves.
_MANY_AUTHORS = 16
_GUESSES_A_RUN = 50
_LONGEST_PAUSE_SECONDS = 0.04
_PAUSE_SECONDS_A_SENDER = 0.002


@dataclass(eq=False, slots=True)
class Queued(Generic[Origin]):
    """An event, and the request or record that it came in."""

    event: Event
    origin: Origin


def pause_after(senders: int, backlog: bool) -> float:
    """Seconds to wait before the next batch. A batch costs much the same at any size, so a steady
    stream of small ones would take the CPU from everything else."""
    seconds = _LONGEST_PAUSE_SECONDS if backlog else senders * _PAUSE_SECONDS_A_SENDER
    return min(seconds, _LONGEST_PAUSE_SECONDS)


class Backlog(Generic[Origin]):
    """For one thread at a time. Each author's events keep their order, since a message is read in
    the light of the last. Authors take turns, and those who may be in crisis go first."""

    def __init__(self, analyser: ReadAheadAnalyser, consent: ConsentLists) -> None:
        self._analyser, self._consent = analyser, consent
        self._lock = Lock()
        self._is_reading = False
        self.clear()

    def clear(self) -> None:
        with self._lock:
            self._unread: dict[str | None, deque[Queued[Origin]]] = {}
            self._urgent: dict[str | None, None] = {}
            self._unguessed: dict[Queued[Origin], None] = {}
            self._ready: list[Queued[Origin]] = []
            self._analyses: Analyses = {}

    def __bool__(self) -> bool:
        with self._lock:
            return bool(self._unread or self._ready)

    def waiting(self) -> list[Queued[Origin]]:
        with self._lock:
            return list(chain(self._ready, *self._unread.values()))

    @contextmanager
    def batch(self, arrived: Sequence[Queued[Origin]]) -> Iterator[list[Queued[Origin]]]:
        """Gives what to process now: all that has been tagged ahead, then those of `arrived` that
        need not wait. After a failure, `clear` the backlog and have all of it sent again."""
        slow = self._too_long_for_one_batch(arrived)
        # History cannot wait, as a replay's closing tick follows it. Nor may it overtake: its copy
        # of a waiting crisis would be stored first, and page no one.
        replayed = {item.event.author for item in arrived if item.event.history}
        later = []
        with self._lock:
            for author in replayed:
                while author in self._unread:
                    self._release(self._unread[author][0])
            now, self._ready = self._ready, []
            analyses, self._analyses = self._analyses, {}
            held = set(self._unread)
        for item in arrived:
            if item.event.author not in replayed and (item in slow or item.event.author in held):
                held.add(item.event.author)
                later.append(item)
            else:
                now.append(item)
        with self._analyser.knowing(analyses):
            yield now
        self._hold(later)

    def _too_long_for_one_batch(self, arrived: Sequence[Queued[Origin]]) -> set[Queued[Origin]]:
        long = {item: (item.event.author, item.event.handle) for item in arrived if _is_long(item)}
        characters = sum(len(item.event.text or "") for item in long)
        if characters <= _LONG_TEXT_A_BATCH + _LONG_TEXT_AN_EVENT * len(arrived):
            return set()
        # The pipeline drops these unread.
        refused = self._consent.refusals(set(long.values()))
        return {item for item, names in long.items() if names not in refused}

    def _hold(self, items: list[Queued[Origin]]) -> None:
        with self._lock:
            for item in items:
                self._unread.setdefault(item.event.author, deque()).append(item)
                if _is_long(item):
                    self._unguessed[item] = None
                else:
                    # It could be a crisis in any language, or a report.
                    self._urgent[item.event.author] = None
            if self._unread and not self._is_reading:
                self._is_reading = True
                Thread(target=self._read, name="long-posts").start()

    def _read(self) -> None:
        while run := self._next_run():
            analyses: Analyses = {}
            # The pipeline will meet the same fault, and knows how to set its event aside.
            with suppress(Exception):
                analyses = self._analyser.read_ahead([item.event for item in run])
            with self._lock:
                self._analyses |= analyses
                for item in run:
                    self._release(item)
            with suppress(Exception):
                self._guess()

    def _next_run(self) -> list[Queued[Origin]]:
        """It starts with the author whose turn it is, so that no overload keeps anyone waiting for
        good. An empty run ends the thread."""
        run: dict[Queued[Origin], None] = {}
        with self._lock:
            room = min(_RUN_WEIGHT, _READY_WEIGHT - sum(weight_of(i.event) for i in self._ready))
            for author in chain(islice(self._unread, 1), self._urgent, self._unread):
                if room <= 0:
                    break
                if (item := self._unread[author][0]) not in run:
                    run[item] = None
                    room -= weight_of(item.event)
            self._is_reading = bool(run)
        return list(run)

    def _release(self, item: Queued[Origin]) -> None:
        author = item.event.author
        if not (queue := self._unread.get(author)) or queue[0] is not item:
            return  # The backlog was cleared meanwhile.
        self._ready.append(queue.popleft())
        self._unguessed.pop(item, None)
        # The author goes to the back of each line that they are in.
        del self._unread[author]
        was_urgent = author in self._urgent
        self._urgent.pop(author, None)
        if queue:
            self._unread[author] = queue
            if was_urgent:
                self._urgent[author] = None

    def _guess(self) -> None:
        """The newest first, so that a crisis which follows a flood is noticed at once."""
        for _ in range(_GUESSES_A_RUN):
            with self._lock:
                if len(self._unread) < _MANY_AUTHORS or not self._unguessed:
                    return
                event = self._unguessed.popitem()[0].event
            if self._analyser.looks_urgent(event.text or ""):
                with self._lock:
                    if event.author in self._unread:
                        self._urgent[event.author] = None


def _is_long(item: Queued[Origin]) -> bool:
    event = item.event
    return len(event.text or "") > _LONG_POST and not event.history and event.kind != "report"
