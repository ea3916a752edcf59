"""Typed reads and writes, with each row's retention."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

import msgspec
from pydantic import BaseModel, Field

from fortnight.schemas.features import WINDOW_DAYS
from fortnight.schemas.rows import Retention, Row
from fortnight.streams.store.engine import Engine

Record = TypeVar("Record")

_FOR_EVER = 2**32 - 1
_encoder = msgspec.json.Encoder()
_decoder: Callable[[Any], msgspec.json.Decoder[Any]] = cache(msgspec.json.Decoder)


class RetentionSettings(BaseModel):
    retention_days: int = Field(default=90, gt=WINDOW_DAYS, le=3650)
    text_retention_days: int = Field(default=30, ge=1, le=3650)
    dead_letter_retention_days: int = Field(default=3, ge=1, le=30)
    audit_retention_days: int = Field(default=365, ge=1, le=3650)

    def days(self, retention: Retention) -> int | None:
        return {
            Retention.NUMBERS: self.retention_days,
            # A silent member's standing is stored again as their window empties.
            Retention.IDENTITY: self.retention_days + WINDOW_DAYS,
            Retention.TEXT: self.text_retention_days,
            Retention.DEAD_LETTERS: self.dead_letter_retention_days,
            Retention.AUDIT: self.audit_retention_days,
            Retention.UNTIL_REMOVED: None,
        }[retention]


class Store:
    """Every call blocks, is safe from any thread, and raises `StoreUnavailable` on failure.

    Pass values as parameters (`{name:String}` in the SQL), never in the SQL's text.
    """

    def __init__(self, engine: Engine, retention: RetentionSettings | None = None) -> None:
        self.engine = engine
        self.retention = retention or RetentionSettings()
        self._listeners: list[tuple[Collection[str], Callable[[], None]]] = []

    def select(self, record: type[Record], sql: str, /, **parameters: object) -> list[Record]:
        records: list[Record] = _decoder(record).decode_lines(self.engine.query(sql, parameters))
        return records

    def records(self, sql: str, /, **parameters: object) -> list[dict[str, Any]]:
        return self.select(dict[str, Any], sql, **parameters)

    def column(self, sql: str, /, **parameters: object) -> list[Any]:
        return [next(iter(record.values())) for record in self.records(sql, **parameters)]

    def execute(self, sql: str, /, **parameters: object) -> None:
        self.engine.command(sql, parameters)

    def insert(self, rows: Sequence[Row]) -> None:
        """Store rows of one type, durably and in one step."""
        if rows:
            self.engine.insert(rows[0].table, self._encode(rows))
            self._tell_listeners(rows[0].table)

    def insert_all(self, tables: Iterable[Sequence[Row]]) -> None:
        """Cheaper than an `insert` each, but a failure may leave any of them stored."""
        if inserts := [(rows[0].table, self._encode(rows)) for rows in tables if rows]:
            self.engine.insert_all(inserts)
        for table, _ in inserts:
            self._tell_listeners(table)

    def on_insert(self, tables: Collection[str], listener: Callable[[], None]) -> None:
        """Call `listener` after each of this process's inserts into one of `tables`. It runs in
        the inserting thread, so it should only wake another."""
        self._listeners.append((tables, listener))

    def expiry(self, retention: Retention) -> int:
        days = self.retention.days(retention)
        return _FOR_EVER if days is None else int(time.time()) + days * 86_400

    def _encode(self, rows: Sequence[Row]) -> bytes:
        expiry = b',"expires_at":%d}\n' % self.expiry(rows[0].retention)
        # JSON escapes line breaks within strings, so this matches only each row's end.
        return _encoder.encode_lines(rows).replace(b"}\n", expiry)

    def _tell_listeners(self, table: str) -> None:
        for tables, listener in self._listeners:
            if table in tables:
                listener()
