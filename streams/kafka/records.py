"""What the topic's records hold: an event keyed by its author, a closing tick, or a signal."""

from datetime import UTC, datetime, timedelta, tzinfo
from enum import Enum
from functools import lru_cache
from typing import Any

import msgspec
from kafka.partitioner import murmur2

from fortnight.processors.moments import to_millis
from fortnight.schemas.events import LATEST, Event, Moment, Reading, Rejected
from fortnight.streams.sources.records import read_record

CLOSING_HEADER = ("fortnight", b"close-replay")

_CLOCK_SKEW = timedelta(minutes=5)
_LATEST_MILLIS = to_millis(LATEST)


class Signal(Enum):
    """A record between the workers, with nothing in it but this header."""

    RESOLVE = ("fortnight", b"resolve")
    RESOLVE_HISTORY = ("fortnight", b"resolve-history")
    CORRECTION = ("fortnight", b"correction")
    MARKER = ("fortnight", b"marker")


class ClosingTick(msgspec.Struct):
    newest: Moment


def key_of(name: str) -> bytes:
    return name.encode(errors="surrogatepass")


@lru_cache(maxsize=1 << 16)
def partition_of(name: str, partitions: int) -> int:
    """As Kafka's Java client and kafka-python choose it."""
    return int(murmur2(key_of(name)) & 0x7FFFFFFF) % partitions


def place_of(record: Any) -> str:
    return f"topic {record.topic}, partition {record.partition}, offset {record.offset}"


def logged_at(record: Any) -> int:
    """In milliseconds, and the same for every worker. A producer may give any time, or none."""
    return int(min(max(record.timestamp or 0, 0), _LATEST_MILLIS))


def read(record: Any, zone: tzinfo, now: datetime) -> Reading | ClosingTick | Signal:
    """Any producer may have written it. It never raises."""
    if record.headers:
        if CLOSING_HEADER in record.headers:
            return _read_tick(record, now)
        for signal in Signal:
            if signal.value in record.headers:
                return signal
    reading = read_record(record.value or b"", place_of(record), zone)
    if isinstance(reading, Event):
        # The record's time is the same on every arrival, as this worker's clock would not be.
        latest = now + _CLOCK_SKEW
        if reading.received_at is None or reading.received_at > latest:
            seconds = (record.timestamp or 0) / 1000
            known = 0 < seconds <= latest.timestamp()
            reading.received_at = datetime.fromtimestamp(seconds, UTC) if known else now
    return reading


def _read_tick(record: Any, now: datetime) -> ClosingTick | Rejected:
    raw = record.value or b""
    try:
        return ClosingTick(
            min(msgspec.json.decode(raw, type=ClosingTick).newest, now + _CLOCK_SKEW)
        )
    except (ValueError, msgspec.MsgspecError, RecursionError):
        return Rejected(place_of(record), "not a closing tick", raw.decode(errors="replace"))
