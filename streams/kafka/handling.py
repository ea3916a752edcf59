"""What a worker does with a batch of records, and by the clock. Nothing here knows of Faust."""

import time
from collections.abc import Collection
from datetime import UTC, datetime
from itertools import zip_longest
from typing import Any

from fortnight.schemas.events import Event, Rejected
from fortnight.streams.kafka.publisher import Publisher
from fortnight.streams.kafka.records import ClosingTick, Signal, logged_at, partition_of, read
from fortnight.streams.kafka.resolving import KafkaResolver
from fortnight.streams.kafka.topic import Offsets, Topic
from fortnight.streams.runtime.background import heartbeat
from fortnight.streams.runtime.installation import Installation
from fortnight.streams.runtime.pipeline import Owns
from fortnight.streams.runtime.triage import Backlog, Queued

# Transactions leave markers, which take an offset each and are never delivered.
_MARKERS = 3
# Past this many bytes of waiting records, the worker fetches no more.
_BACKLOG_BYTES = 20_000_000
_FULL_BACKLOG_SECONDS = 0.5

# A partition, some of its events, and the closing tick that follows them.
_Stretch = tuple[int, list[Queued[Any]], ClosingTick | None]


class Handler:
    """Each call blocks until its work is durable, or raises a `FortnightError` and can be
    repeated."""

    def __init__(self, installation: Installation, topic: Topic, publisher: Publisher) -> None:
        self._installation = installation
        self._topic = topic
        self._publisher = publisher
        self._pipeline = installation.new_pipeline()
        self._pipeline.warm_up()
        self._backlog: Backlog[Any] = Backlog(self._pipeline.analyser, installation.consent)
        self.resolver = KafkaResolver(self._pipeline.resolver, topic, publisher)
        self._mark: tuple[datetime, Offsets] | None = None

    def handle(self, partitions: Collection[list[Any]]) -> list[Any]:
        """Takes each partition's records, in order. Gives those that wait in the backlog, from this
        call or an earlier one: call again, with or without new records, until there are none."""
        if not partitions:
            self._process([])
        for stretches in zip_longest(*map(self._stretches, partitions)):
            arrived: list[Queued[Any]] = []
            closing: dict[datetime, set[int]] = {}
            for partition, own, tick in filter(None, stretches):
                arrived += own
                if tick:
                    closing.setdefault(tick.newest, set()).add(partition)
            self._process(arrived)
            for newest, closed in closing.items():
                self._pipeline.close_replay(newest, self._owns(closed))
            if closing:
                self.resolver.ask(replay_is_over=True)
        while True:
            waiting = [item.origin for item in self._backlog.waiting()]
            if sum(record.serialized_value_size for record in waiting) <= _BACKLOG_BYTES:
                return waiting
            time.sleep(_FULL_BACKLOG_SECONDS)
            self._process([])

    def start_over(self) -> None:
        """Call it whenever all unstored records are to be fetched again: after a failure, and on
        new partitions."""
        self._backlog.clear()

    def keep_time(self, owned: Collection[int]) -> None:
        """The clock moves to a moment only once all that was queued by then is stored. So a
        backlog expires nothing early, and a queued replay is never overtaken."""
        progress = self._topic.progress()
        latest = datetime.now(UTC), self._topic.ends()
        lag = sum(latest[1].get(number, 0) - progress.get(number, 0) for number in owned)
        heartbeat(self._installation.store, "worker", lag)
        if not owned:
            return
        owns = self._owns(owned)
        moment, ends = self._mark = self._mark or latest
        if all(progress.get(number, 0) >= ends.get(number, 0) - _MARKERS for number in owned):
            # Every worker finds the same deletions, so each sends only its own members'.
            deletions = self._pipeline.pending_deletions()
            self._publisher.publish([event for event in deletions if owns(event.author or "")])
            self._pipeline.follow_clock(moment, owns)
            self._mark = latest

    def _stretches(self, records: list[Any]) -> list[_Stretch]:
        """The events that belong on this partition, cut at each closing tick. Those of other
        partitions are sent there, and faulty records are stored as dead letters."""
        partition, partitions = records[0].partition, self._publisher.partitions()
        zone, now = self._installation.settings.timezone, datetime.now(UTC)
        stretches: list[_Stretch] = []
        own: list[Queued[Any]] = []
        strays: list[Event] = []
        rejected: list[Rejected] = []
        for record in records:
            reading = read(record, zone, now)
            if isinstance(reading, Event):
                author = reading.author
                if author is None or partition_of(author, partitions) == partition:
                    own.append(Queued(reading, record))
                else:
                    strays.append(reading)
            elif isinstance(reading, ClosingTick):
                stretches.append((partition, own, reading))
                own = []
            elif reading is Signal.CORRECTION:
                self._pipeline.apply_corrections(self._owns({partition}), caught_up=False)
            elif isinstance(reading, Signal):
                self.resolver.hear(reading)
            elif isinstance(reading, Rejected):
                rejected.append(reading)
        self._publisher.publish(strays)
        if rejected:
            self._installation.reject(rejected)
        return [*stretches, (partition, own, None)]

    def _process(self, arrived: list[Queued[Any]]) -> None:
        with self._backlog.batch(arrived) as batch:
            events = [item.event for item in batch]
            times = [logged_at(item.origin) for item in batch]
            if events and self._pipeline.process(events, times).live_concerns:
                self.resolver.ask()
        if nameless := {event.id for event in events if event.author is None}:
            deletions = self._pipeline.pending_deletions()
            self._publisher.publish([event for event in deletions if event.id in nameless])

    def _owns(self, owned: Collection[int]) -> Owns:
        partitions = self._publisher.partitions()
        return lambda author: partition_of(author, partitions) in owned
