"""Resolves concerns on Kafka, where a friend and the member are on different partitions.

The worker that holds partition 0 does it for all. It first writes a marker to every partition and
waits until the workers have passed them, so that it sees what one process would have seen.
"""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

from fortnight.schemas.concerns import Progress
from fortnight.streams.kafka.publisher import Publisher
from fortnight.streams.kafka.records import Signal
from fortnight.streams.kafka.topic import Offsets, Topic
from fortnight.streams.runtime.background import TICK_SECONDS
from fortnight.streams.runtime.resolver import Resolver
from fortnight.streams.store.concerns import Unresolved

RESOLVING_PARTITION = 0
# A live concern waits this long beyond a dead worker's session, and then no more.
_PATIENCE_SECONDS = 20


@dataclass
class _Barrier:
    """It takes two rounds, since a record on the wrong partition is written again, further on."""

    rounds: int = 2
    markers: Offsets = field(default_factory=dict)

    def is_passed(self, topic: Topic, publisher: Publisher) -> bool:
        if self.markers:
            committed = topic.committed()
            if any(committed.get(number, 0) < end for number, end in self.markers.items()):
                return False
        if not self.rounds:
            return True
        self.markers = publisher.signal(Signal.MARKER)
        self.rounds -= 1
        return False


@dataclass
class _Round:
    """Live concerns, which wait for `barrier`, each until its own deadline."""

    ids: set[str]
    barrier: _Barrier = field(default_factory=_Barrier)


class KafkaResolver:
    """`step` never waits, so the partitions are free to move between one step and the next."""

    def __init__(self, resolver: Resolver, topic: Topic, publisher: Publisher) -> None:
        self._resolver = resolver
        self._topic = topic
        self._publisher = publisher
        self._live: _Round | None = None
        self._history: _Barrier | None = None
        self._deadlines: dict[str, float] = {}
        # Looking now and then covers a signal that a crash has lost.
        self._look_at = 0.0

    @property
    def has_work(self) -> bool:
        return bool(self._live or self._history) or time.monotonic() >= self._look_at

    def ask(self, replay_is_over: bool = False) -> None:
        """From any worker, once it has stored a live concern or reached the end of a replay."""
        if not replay_is_over:
            self._publisher.signal(Signal.RESOLVE, RESOLVING_PARTITION)
        elif any(concern.history for concern in self._resolver.due(replay_is_over)):
            self._publisher.signal(Signal.RESOLVE_HISTORY, RESOLVING_PARTITION)

    def hear(self, signal: Signal) -> None:
        if signal is Signal.RESOLVE:
            self._look_at = 0.0
        elif signal is Signal.RESOLVE_HISTORY:
            self._history = _Barrier()

    def step(self, owned: Collection[int]) -> None:
        if RESOLVING_PARTITION not in owned:
            self._live = self._history = None
            self._deadlines = {}
            self._look_at = time.monotonic() + 1
            return
        if time.monotonic() >= self._look_at:
            self._look()
        if live := self._live:
            now = time.monotonic()
            if overdue := {name for name, deadline in self._deadlines.items() if deadline < now}:
                self._resolve(overdue)
            elif live.barrier.is_passed(self._topic, self._publisher):
                self._resolve(live.ids)
        if (history := self._history) and history.is_passed(self._topic, self._publisher):
            self._resolver.resolve([c for c in self._resolver.due(True) if c.history])
            if self._history is history:
                self._history = None

    def _look(self) -> None:
        self._look_at = time.monotonic() + TICK_SECONDS
        due = self._resolver.due()
        deadline = time.monotonic() + self._topic.settings.kafka_session_seconds + _PATIENCE_SECONDS
        self._deadlines = {c.id: self._deadlines.get(c.id, deadline) for c in due if _is_fresh(c)}
        if not self._deadlines:
            self._live = None
            self._resolver.resolve(due)
        elif not self._live or self._live.ids.isdisjoint(self._deadlines):
            self._live = _Round(set(self._deadlines))

    def _resolve(self, ids: set[str]) -> None:
        due = self._resolver.due()
        self._resolver.resolve([c for c in due if c.id in ids or not _is_fresh(c)])
        self._look_at = 0.0


def _is_fresh(concern: Unresolved) -> bool:
    return concern.state is Progress.PENDING and not concern.history
