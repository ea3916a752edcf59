"""Lets many small requests share one batch, since a batch costs much the same at any size."""

import asyncio
from collections import deque
from dataclasses import dataclass, field

from fortnight.schemas.events import Event, Rejected
from fortnight.streams.runtime.installation import Installation
from fortnight.streams.runtime.ordering import batches
from fortnight.streams.runtime.pipeline import Tally
from fortnight.streams.runtime.sink import EmbeddedSink
from fortnight.streams.runtime.triage import Backlog, Queued, pause_after

# A bulk upload goes a slice at a time, so that a lone crisis gets in between its slices.
_SLICE_WEIGHT = 100_000
_BATCH_EVENTS = 2_000


@dataclass(eq=False)
class _Request:
    slices: deque[list[Event]]
    unstored: int
    answer: asyncio.Future[list[Rejected]]
    rejected: list[Rejected] = field(default_factory=list)


class GroupCommit:
    def __init__(self, installation: Installation) -> None:
        self._sink = sink = installation.sink
        # On Kafka the workers read the posts, and keep the backlog.
        self._backlog: Backlog[_Request] | None = None
        if isinstance(sink, EmbeddedSink):
            self._backlog = Backlog(sink.pipeline.analyser, installation.consent)
        self._queue: deque[_Request] = deque()
        self._begun: set[_Request] = set()
        self._draining: asyncio.Task[None] | None = None

    async def submit(self, events: list[Event]) -> list[Rejected]:
        """Once the events are durable, gives any that the pipeline set aside."""
        if not events:
            return []
        slices = deque(batches(events, _SLICE_WEIGHT))
        request = _Request(slices, len(events), asyncio.get_running_loop().create_future())
        self._queue.append(request)
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await asyncio.shield(request.answer)

    async def _drain(self) -> None:
        while self._queue or self._begun:
            arrived = self._take()
            try:
                stored, tally = await asyncio.to_thread(self._store, arrived)
            except Exception as error:
                self._fail(error)
                continue
            for item in stored:
                self._note_stored(item.origin, item.event, tally)
            if len(arrived) < _BATCH_EVENTS:
                senders = len({item.origin for item in arrived})
                await asyncio.sleep(pause_after(senders, bool(self._backlog)))

    def _take(self) -> list[Queued[_Request]]:
        """A slice of each request in turn."""
        taken: list[Queued[_Request]] = []
        for _ in range(len(self._queue)):
            if len(taken) >= _BATCH_EVENTS:
                break
            self._begun.add(request := self._queue.popleft())
            taken += (Queued(event, request) for event in request.slices.popleft())
            if request.slices:
                self._queue.append(request)
        return taken

    def _store(self, arrived: list[Queued[_Request]]) -> tuple[list[Queued[_Request]], Tally]:
        if self._backlog is None:
            return arrived, self._sink.submit([item.event for item in arrived])
        with self._backlog.batch(arrived) as batch:
            return batch, self._sink.submit([item.event for item in batch])

    def _note_stored(self, request: _Request, event: Event, tally: Tally) -> None:
        if rejected := tally.set_aside.get((event.author, event.id)):
            request.rejected.append(rejected)
        request.unstored -= 1
        if not request.unstored:
            self._begun.remove(request)
            request.answer.set_result(request.rejected)

    def _fail(self, error: Exception) -> None:
        if self._backlog is not None:
            self._backlog.clear()
        self._queue = deque(request for request in self._queue if request not in self._begun)
        while self._begun:
            self._begun.pop().answer.set_exception(error)
