"""A Faust consumer that hands its agent whole batches, and commits only what was stored.

Faust's own consumer costs more for each record than tagging it does. It also acknowledges the
records that it skips in a rebalance, and stops committing at a gap in the offsets. This one makes
each batch a single Faust event, and fetches the next only when the last is handled or rewound, so
no record is passed over whatever Faust drops. It leans on internals of the pinned versions.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError
from faust.transport.drivers.aiokafka import AIOKafkaConsumerThread, Consumer
from faust.types import TP
from mode import Service

from fortnight.streams.runtime.triage import pause_after

logger = logging.getLogger(__name__)

# Faust logs through a logger named for the module of each class.
FAUST_LOGGER = logging.getLogger("faust")

_BATCH_RECORDS = 10_000
_BATCH_BYTES = 2_000_000
_LINGER_SECONDS = 0.02
_FETCH_WAIT_MS = 100
_DELIVERY_SECONDS = 1
_COMMIT_EVERY_SECONDS = 0.2
_COMMIT_SECONDS = 5


@dataclass(repr=False)
class Batch:
    """Records in order within each partition. It has no repr, since Faust may log its events.

    `generation` changes with each rebalance and rewind. Within one, each batch inherits `waiting`,
    each partition's first record that the agent has taken and not stored, and `ends`, the offsets
    that follow all that it has taken.
    """

    generation: int
    waiting: dict[TP, Any] = field(default_factory=dict)
    ends: dict[TP, int] = field(default_factory=dict)
    records: dict[TP, list[Any]] = field(default_factory=dict)
    taken: asyncio.Event = field(default_factory=asyncio.Event)
    is_handled: bool = False

    def leave_waiting(self, records: Iterable[Any]) -> None:
        last_first = sorted(records, key=attrgetter("offset"), reverse=True)
        self.waiting = {TP(record.topic, record.partition): record for record in last_first}

    def first_unstored(self) -> dict[TP, Any]:
        unhandled = {} if self.is_handled else self.records
        return {tp: run[0] for tp, run in unhandled.items()} | self.waiting


class _Thread(AIOKafkaConsumerThread):  # type: ignore[misc]
    logger = FAUST_LOGGER

    def _create_consumer(self, loop: asyncio.AbstractEventLoop) -> Any:
        consumer = super()._create_consumer(loop)
        # aiokafka fetches a broker's idle partitions without its busy ones, which wait meanwhile.
        # Faust's fixed 1.5 s would be added to a crisis.
        consumer._fetch_max_wait_ms = _FETCH_WAIT_MS
        return consumer

    async def rewind(self, offsets: dict[TP, int]) -> None:
        def seek() -> None:
            for partition in offsets.keys() & self.assignment():
                self.seek(TopicPartition(*partition), offsets[partition])

        await self.call_thread(seek)

    async def commit_offsets(self, offsets: dict[TP, int]) -> bool:
        """Faust's own commit stops the app if the broker is away."""

        async def commit() -> bool:
            owned = {TopicPartition(*tp): offsets[tp] for tp in offsets.keys() & self.assignment()}
            with suppress(KafkaError, TimeoutError):
                async with asyncio.timeout(_COMMIT_SECONDS):
                    await self._ensure_consumer().commit(owned)
                return True
            return False

        return bool(await self.call_thread(commit))


class BatchConsumer(Consumer):  # type: ignore[misc]
    logger = FAUST_LOGGER

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.owned: frozenset[int] = frozenset()
        self._generation = 0
        self._batch = Batch(self._generation, is_handled=True)
        self._uncommitted: dict[TP, int] = {}
        self._batch_lock = asyncio.Lock()
        self._clock_lock = asyncio.Lock()

    @asynccontextmanager
    async def holding(self, batch: Batch) -> AsyncIterator[bool]:
        """Keeps the batch's partitions from moving, if they are still this worker's. The batch
        counts as handled unless the block raises, in which case it is fetched again."""
        async with self._batch_lock:
            batch.taken.set()
            is_current = (
                batch is self._batch
                and batch.generation == self._generation
                and all(tp.partition in self.owned for tp in batch.first_unstored())
            )
            yield is_current
            if is_current:
                batch.is_handled = True
                batch.ends |= {tp: run[-1].offset + 1 for tp, run in batch.records.items()}
                self._uncommitted |= batch.ends | _offsets(batch.waiting)

    @asynccontextmanager
    async def holding_partitions(self) -> AsyncIterator[frozenset[int]]:
        async with self._clock_lock:
            yield self.owned

    async def let_go(self) -> None:
        """No other worker may start on these members until this one's writes are over."""
        self._generation += 1
        self.owned = frozenset()
        async with self._batch_lock, self._clock_lock:
            await self._commit_stored()
            self._uncommitted.clear()

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[TP, Any]]:
        batch = await self._next_batch()
        await self._fill(batch, _LINGER_SECONDS if batch.waiting else timeout)
        for partition, record in batch.first_unstored().items():
            message = self._to_message(partition, record)
            message.key, message.headers, message.value = None, (), batch
            self._read_offset.clear()  # Else Faust drops what is fetched again.
            yield partition, message
            return
        batch.is_handled = True

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        await self.let_go()
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        await super().on_partitions_assigned(assigned, generation_id)
        self.owned = frozenset(partition.partition for partition in assigned)
        logger.info("Processing partitions %s", sorted(self.owned))

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust would take its own lack of commits for a stall. The heartbeats carry the lag."""

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def _fill(self, batch: Batch, timeout: float) -> None:
        count = size = 0
        while count < _BATCH_RECORDS and size < _BATCH_BYTES:
            fetched, _ = await self._wait_next_records(timeout)
            for partition, records in (fetched or {}).items():
                batch.records.setdefault(TP(*partition), []).extend(records)
                count += len(records)
                size += sum(record.serialized_value_size for record in records)
            arrived = sum(map(len, (fetched or {}).values()))
            # What was prefetched during the last batch is only the start of what has come since.
            if not arrived or (timeout == _LINGER_SECONDS and not self._behind(batch)):
                return
            timeout = _LINGER_SECONDS

    def _behind(self, batch: Batch) -> bool:
        owned = self.assignment()
        return any(
            tp in owned and (self.highwater(tp) or 0) > run[-1].offset + 1
            for tp, run in batch.records.items()
        )

    async def _next_batch(self) -> Batch:
        """An empty one, once the last is handled or all that is unstored has been rewound."""
        last = self._batch
        if not last.is_handled:
            with suppress(TimeoutError):
                await asyncio.wait_for(last.taken.wait(), _DELIVERY_SECONDS)
        async with self._batch_lock:
            if last.is_handled and last.generation == self._generation:
                self._batch = Batch(self._generation, last.waiting, last.ends)
            else:
                self._generation += 1
                await self._thread.rewind(_offsets(last.first_unstored()))
                self._batch = Batch(self._generation)
        if (records := sum(map(len, last.records.values()))) < _BATCH_RECORDS:
            await asyncio.sleep(pause_after(records, bool(last.waiting)))
        return self._batch

    async def _commit_stored(self) -> None:
        offsets = dict(self._uncommitted)
        if offsets and await self._thread.commit_offsets(offsets):
            self._uncommitted = dict(self._uncommitted.items() - offsets.items())

    @Service.task  # type: ignore[untyped-decorator]
    async def _keep_committing(self) -> None:
        while not self.should_stop:
            await self.sleep(_COMMIT_EVERY_SECONDS)
            await self._commit_stored()


def _offsets(records: dict[TP, Any]) -> dict[TP, int]:
    return {tp: record.offset for tp, record in records.items()}
