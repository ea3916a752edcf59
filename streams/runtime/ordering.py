"""Puts any number of events in time order, in bounded memory."""

import heapq
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import IO

import msgspec

from fortnight.schemas.events import LATEST, Event

_EVENT_WEIGHT = 100  # What an event costs besides its text, in characters.
_IN_MEMORY = 24_000_000
_SPILLED_BLOCK = 40_000
_blocks = msgspec.json.Decoder(list[Event])


def weight_of(event: Event) -> int:
    return _EVENT_WEIGHT + len(event.text or "")


def batches(events: Iterable[Event], weight: int) -> Iterator[list[Event]]:
    """Runs of events that weigh about `weight`, so that long posts make short batches."""
    batch, filled = [], 0
    for event in events:
        batch.append(event)
        filled += weight_of(event)
        if filled >= weight:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


@contextmanager
def in_time_order(events: Iterable[Event], memory: int = _IN_MEMORY) -> Iterator[Iterator[Event]]:
    """Reads all of `events` on entry. The spill file has no name, so a kill leaves no text."""
    with tempfile.TemporaryFile() as spill:
        spilled: list[Iterator[Event]] = []
        run: list[Event] = []
        for following in batches(events, memory):
            if run:
                spilled.append(_read_back(spill, _write(spill, run)))
            run = following
            run.sort(key=_order)
        yield heapq.merge(*spilled, run, key=_order) if spilled else iter(run)


def _order(event: Event) -> tuple[datetime, bool, str, str, int, str]:
    """Ties are broken by content, never by position, so a shuffled file gives the same order."""
    return (
        event.created_at or LATEST,
        event.kind == "deletion",
        event.author or "",
        event.id,
        event.revision_order,
        event.text or "",
    )


def _write(spill: IO[bytes], run: list[Event]) -> list[tuple[int, int]]:
    places = []
    for block in batches(run, _SPILLED_BLOCK):
        offset = spill.tell()
        places.append((spill.write(msgspec.json.encode(block)), offset))
    spill.flush()
    return places


def _read_back(spill: IO[bytes], places: list[tuple[int, int]]) -> Iterator[Event]:
    for length, offset in places:
        yield from _blocks.decode(os.pread(spill.fileno(), length, offset))
