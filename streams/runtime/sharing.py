"""Lets the same user's other commands call the process that holds the data folder."""

import fcntl
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from queue import Empty, LifoQueue
from threading import Event, Thread
from typing import Any

from msgspec import Struct

from fortnight.streams.store.engine import StoreUnavailable

_LOST = (OSError, EOFError, AuthenticationError)
# Not in the data folder, whose path may be longer than a socket's can be.
_SOCKETS, _PREFIX = Path("/tmp"), "fortnight-socket-"


class Address(Struct):
    """A Unix socket, and the key by which each end knows the other."""

    path: str
    key: bytes


class HolderGone(StoreUnavailable):
    def __init__(self, message: str = "The process that held the data folder has stopped.") -> None:
        super().__init__(message)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Raises `OSError` if it already is. The system unlocks it when a process is killed."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _private_socket() -> Iterator[str]:
    """A path in a folder of its own. The folders that killed processes left are removed first."""
    for socket in _SOCKETS.glob(f"{_PREFIX}*/socket"):
        with suppress(OSError), _locked(socket.parent):
            shutil.rmtree(socket.parent)
    folder = tempfile.TemporaryDirectory(prefix=_PREFIX, dir=_SOCKETS, ignore_cleanup_errors=True)
    with folder as path, _locked(Path(path)):
        yield f"{path}/socket"


@contextmanager
def listening(objects: Mapping[str, object]) -> Iterator[Address]:
    """Answers calls to the objects' methods, each caller on a thread of its own."""
    key, stop = secrets.token_bytes(32), Event()

    def accept() -> None:
        while not stop.is_set():
            with suppress(*_LOST):
                Thread(target=answer, args=(listener.accept(),), daemon=True).start()

    def answer(connection: Connection) -> None:
        with suppress(*_LOST), connection:
            while (call := connection.recv()) and not stop.is_set():
                name, method, arguments = call
                outcome: tuple[object, Exception | None]
                try:
                    outcome = getattr(objects[name], method)(*arguments), None
                except Exception as error:
                    outcome = None, error
                connection.send(outcome)

    with _private_socket() as path, Listener(path, backlog=64, authkey=key) as listener:
        Thread(target=accept, daemon=True, name="data-folder").start()
        try:
            yield Address(path, key)
        finally:
            stop.set()
            # A last caller wakes the thread that waits for one.
            with suppress(OSError):
                Client(path).close()


class Caller:
    """Calls whichever process holds the folder now, so it outlives a restart of the holder.

    A call that was cut short is made again, which is safe because every write is idempotent.
    """

    def __init__(self, find_holder: Callable[[], Address]) -> None:
        self._find_holder = find_holder
        self._idle: LifoQueue[Connection] = LifoQueue()

    def reaches_a_holder(self) -> bool:
        with suppress(*_LOST):
            self._idle.put(self._connect())
        return not self._idle.empty()

    def call(self, name: str, method: str, *arguments: object) -> Any:
        try:
            result, error = self._exchange(self._idle.get_nowait(), name, method, arguments)
        except (Empty, *_LOST):
            try:
                result, error = self._exchange(self._connect(), name, method, arguments)
            except _LOST:
                raise HolderGone from None
        if error:
            raise error
        return result

    def proxy(self, name: str) -> Any:
        """Stands in for the holder's object of that name."""
        return _Proxy(partial(self.call, name))

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    def _connect(self) -> Connection:
        address = self._find_holder()
        return Client(address.path, authkey=address.key)

    def _exchange(self, connection: Connection, *call: object) -> tuple[Any, Exception | None]:
        try:
            connection.send(call)
            outcome: tuple[Any, Exception | None] = connection.recv()
        except BaseException:
            connection.close()
            raise
        self._idle.put(connection)
        return outcome


class _Proxy:
    def __init__(self, call: Callable[..., Any]) -> None:
        self._call = call

    def __getattr__(self, method: str) -> Any:
        return partial(self._call, method)
