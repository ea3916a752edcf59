"""Makes up for a fault of the in-process engine: it takes a failed write for a good one.

If the disk fills during an insert or a merge, chdb acknowledges it and keeps the torn part, which
leaves the table unreadable. It does count the failure. And as it opens a folder, it sets torn
parts aside and brings back those that they replaced.
"""

import logging
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Condition, Event, Thread

import psutil

from fortnight.streams.store.engine import ClickHouse, StoreUnavailable
from fortnight.streams.store.store import Store

logger = logging.getLogger(__name__)

_FAILURES = (
    "SELECT value FROM system.events WHERE event = 'WriteBufferFromFileDescriptorWriteFailed'"
)
_BROKEN_PARTS = "SELECT path FROM system.detached_parts WHERE startsWith(reason, 'broken')"
_WATCH_SECONDS = 0.5  # A merge's sources are deleted a second or two after it.
_PROBE_BYTES = 1 << 16
_ROOM_FOR_A_DEFINITION = 1 << 20
_WHOLE_MUTATION = re.compile(rb"\ncommands: .+\n")


class ReopeningEngine:
    """Confirms each write. After a failure it closes the engine, until the disk takes writes."""

    def __init__(self, folder: Path, open_engine: Callable[[], ClickHouse]) -> None:
        self._folder = folder
        self._open_engine = open_engine
        self._engine: ClickHouse | None = None
        self._failures = b""
        self._damaged: set[str] = set()
        self._users = 0
        self._torn = False
        self._changed = Condition()
        self._closed = Event()
        self._watcher = Thread(target=self._watch_merges, daemon=True)
        with self._opened():
            self._watcher.start()

    def query(self, sql: str, parameters: Mapping[str, object]) -> bytes:
        with self._opened() as engine:
            return engine.query(sql, parameters)

    def command(self, sql: str, parameters: Mapping[str, object]) -> None:
        # A torn definition would keep the whole store from opening.
        is_definition = sql.lstrip().startswith(("CREATE", "ALTER"))
        if is_definition and shutil.disk_usage(self._folder).free < _ROOM_FOR_A_DEFINITION:
            raise StoreUnavailable("The store cannot be written: its disk is full.")
        with self._opened() as engine:
            engine.command(sql, parameters)
            # A new table or view has no part that could be torn, and a new store makes a hundred.
            if not sql.lstrip().startswith("CREATE"):
                self._confirm(engine)

    def insert(self, table: str, json_lines: bytes) -> None:
        self.insert_all([(table, json_lines)])

    def insert_all(self, inserts: Sequence[tuple[str, bytes]]) -> None:
        with self._opened() as engine:
            engine.insert_all(inserts)
            self._confirm(engine)

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()
        if self._engine:
            self._engine.close()

    def _watch_merges(self) -> None:
        process, checked = psutil.Process(), None
        while not self._closed.wait(_WATCH_SECONDS):
            # A query costs a hundred times more than asking the system if anything was written.
            if (writes := _writes_so_far(process)) is None or writes != checked:
                with suppress(StoreUnavailable), self._opened() as engine:
                    self._confirm(engine)
                    checked = writes

    def _confirm(self, engine: ClickHouse) -> None:
        if engine.query(_FAILURES, {}) != self._failures:
            self._torn = True
            raise StoreUnavailable("A write to the data folder failed; is its disk full?")

    @contextmanager
    def _opened(self) -> Iterator[ClickHouse]:
        with self._changed:
            self._changed.wait_for(lambda: not self._torn)
            engine = self._engine = self._engine or self._open()
            self._users += 1
        try:
            yield engine
        finally:
            with self._changed:
                self._users -= 1
                if self._torn and not self._users:
                    logger.error("A write failed; reopening the store, which repairs it")
                    self._engine, self._torn = None, False
                    self._changed.notify_all()
                    engine.close()

    def _open(self) -> ClickHouse:
        try:
            with tempfile.TemporaryFile(dir=self._folder) as probe:
                probe.write(bytes(_PROBE_BYTES))
                probe.flush()
                os.fsync(probe.fileno())
        except OSError as error:
            raise StoreUnavailable(f"The store cannot be written: {error.strerror}.") from None
        _drop_torn_mutations(self._folder)
        engine = self._open_engine()
        # What was broken before this process began is damage, which a person must hear of.
        broken = set(Store(engine).column(_BROKEN_PARTS))
        if not self._watcher.is_alive():
            self._damaged = broken
        # Set aside, torn parts would keep scraps of text past their retention and an erasure.
        for path in broken - self._damaged:
            shutil.rmtree(path, ignore_errors=True)
        self._failures = engine.query(_FAILURES, {})
        return engine


def _drop_torn_mutations(folder: Path) -> None:
    """The engine keeps each deletion's statement in a file, and opens nothing if one is cut short.
    Such a deletion was reported as failed, so its caller will repeat it."""
    for file in folder.glob("*/store/*/*/mutation_*.txt"):
        if not _WHOLE_MUTATION.search(file.read_bytes()):
            file.unlink()


def _writes_so_far(process: psutil.Process) -> int | None:
    """A number that moves with any write, a failed one too, but not with the single bytes by which
    each query wakes a thread. macOS does not count writes."""
    if psutil.MACOS:
        return None
    counts = process.io_counters()
    return int(counts.write_chars - counts.write_count)
