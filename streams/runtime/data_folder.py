"""The embedded data folder. One process holds it, and may share it with the others."""

import logging
import os
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from fortnight.schemas.errors import FortnightError
from fortnight.streams.runtime.sharing import Address, Caller, HolderGone, listening
from fortnight.streams.store.engine import Engine

logger = logging.getLogger(__name__)


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._address_file = self.path / "holder-address"
        self._lock = FileLock(self.path / "lock", thread_local=False)

    @property
    def exists(self) -> bool:
        return (self.path / "clickhouse").is_dir()

    @contextmanager
    def enter(self) -> Iterator[Caller | None]:
        """Hold the folder and give None, or give a way to call its holder. Waits for a holder
        that does not share."""
        with ExitStack() as stack:
            try:
                self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
                holder = self._hold_or_join(stack)
            except OSError as error:
                raise FortnightError(f"{self.path} cannot be used: {error.strerror}.") from None
            # Temporary files hold posts, so they too stay in the folder.
            stack.callback(setattr, tempfile, "tempdir", tempfile.tempdir)
            tempfile.tempdir = str(self.path / "tmp")
            yield holder

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Raises `Timeout` if another process holds the folder."""
        with self._lock.acquire(timeout=0.1):
            self._address_file.unlink(missing_ok=True)
            # The folder may have been made by hand, and open to others.
            for name in ("clickhouse", "tmp"):
                (self.path / name).mkdir(mode=0o700, exist_ok=True)
            # A large insert passes through a temporary file, which a kill would leave behind.
            for leftover in (self.path / "tmp").glob("*.raw"):
                leftover.unlink()
            yield

    def secret(self, name: str) -> str:
        """A random value in a file that only this user can read, made on first use."""
        path = self.path / name
        if not path.exists():
            self._write_privately(path, secrets.token_urlsafe(32).encode())
        if not (secret := path.read_text(encoding="utf-8").strip()):
            raise FortnightError(f"{path} is empty; restore it, or delete it to get a new one.")
        return secret

    @contextmanager
    def share(self, objects: Mapping[str, object]) -> Iterator[None]:
        """Let the same user's other commands call these, through a private socket."""
        with listening(objects) as address:
            self._write_privately(self._address_file, msgspec.json.encode(address))
            try:
                yield
            finally:
                self._address_file.unlink(missing_ok=True)

    def _hold_or_join(self, stack: ExitStack) -> Caller | None:
        holder = stack.enter_context(closing(Caller(self._holders_address)))
        warn_at = time.monotonic() + 2
        while True:
            with suppress(Timeout):
                return stack.enter_context(self.hold())
            if holder.reaches_a_holder():
                return holder
            if time.monotonic() > warn_at:
                logger.info("Waiting for the command that is using %s", self.path)
                warn_at += 60

    def _holders_address(self) -> Address:
        return msgspec.json.decode(self._address_file.read_bytes(), type=Address)

    def _write_privately(self, path: Path, content: bytes) -> None:
        with tempfile.NamedTemporaryFile(dir=self.path, delete=False) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(path)


class StandbyEngine:
    """Uses the holder's engine, and takes the folder over if the holder stops.

    `take_over` holds the folder and opens its engine, or raises `Timeout` if another process
    got there first.
    """

    def __init__(self, holders: Engine, take_over: Callable[[], Engine]) -> None:
        self._engine = self._holders = holders
        self._take_over = take_over
        self._taking_over = Lock()

    def query(self, sql: str, parameters: Mapping[str, object]) -> bytes:
        return bytes(self._run(lambda engine: engine.query(sql, parameters)))

    def command(self, sql: str, parameters: Mapping[str, object]) -> None:
        self._run(lambda engine: engine.command(sql, parameters))

    def insert(self, table: str, json_lines: bytes) -> None:
        self._run(lambda engine: engine.insert(table, json_lines))

    def insert_all(self, inserts: Sequence[tuple[str, bytes]]) -> None:
        self._run(lambda engine: engine.insert_all(inserts))

    def _run(self, statement: Callable[[Engine], Any]) -> Any:
        try:
            return statement(self._engine)
        except HolderGone:
            with self._taking_over, suppress(Timeout):
                if self._engine is self._holders:
                    self._engine = self._take_over()
                    logger.warning("The process that held the data folder stopped; this one has it")
            return statement(self._engine)
