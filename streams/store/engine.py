"""Connections to ClickHouse. Rows cross them as JSON Lines, which msgspec types at each end."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, LifoQueue
from typing import Protocol

import clickhouse_connect
from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import ClickHouseError, OperationalError

from fortnight.schemas.errors import FortnightError

# They log each retried URL, whose parameters may hold a name.
for _library in ("urllib3", "clickhouse_connect"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)

DAMAGE_REPORT = (
    "Stored data is damaged, so cases may be missing. Run `fortnight repair`, or restore a backup."
)

_EMBEDDED_CONFIG = Path(__file__).with_name("embedded.xml")
# ClickHouse's codes for bytes that are not what it wrote.
_CORRUPTION = {33, 40, 246, 271, 432}
_SETTINGS = {
    "date_time_input_format": "best_effort",
    "date_time_output_format": "iso",
    "output_format_json_quote_64bit_integers": 0,
    # A batch's keys are written into its query.
    "max_query_size": 1 << 25,
    "max_ast_elements": 1 << 22,
    # An insert is one block, stored whole or not at all before it is acknowledged.
    "async_insert": 0,
    "input_format_parallel_parsing": 0,
    "min_free_disk_bytes_to_perform_insert": 64 << 20,
    "log_queries": 0,
    "output_format_parallel_formatting": 0,
}
# The in-process engine takes a few rows sooner after the statement, and many sooner from a file.
_INLINE_BYTES = 50_000


class StoreUnavailable(FortnightError):
    """ClickHouse did not take a statement. Every write is idempotent, so it can be retried."""


class Engine(Protocol):
    """Each call blocks until ClickHouse has answered, and is safe from any thread."""

    def query(self, sql: str, parameters: Mapping[str, object]) -> bytes: ...

    def command(self, sql: str, parameters: Mapping[str, object]) -> None: ...

    def insert(self, table: str, json_lines: bytes) -> None: ...

    def insert_all(self, inserts: Sequence[tuple[str, bytes]]) -> None:
        """After a failure, any of them may have been stored, and not only the first."""
        ...


class ClickHouse:
    """A pool of clients, so that a slow query never holds up a crisis."""

    def __init__(
        self, connect: Callable[..., Client], database: str, inline_bytes: int = 0
    ) -> None:
        self._connect = connect
        self._inline_bytes = inline_bytes
        self._database = database
        self._idle: LifoQueue[Client] = LifoQueue()
        with _explained(), self._connect() as client:
            if not client.command(f"EXISTS DATABASE `{database}`"):
                client.command(f"CREATE DATABASE IF NOT EXISTS `{database}`")

    @classmethod
    def embedded(cls, folder: Path, database: str) -> "ClickHouse":
        def connect(**options: object) -> Client:
            return clickhouse_connect.get_client(
                interface="chdb",
                path=str(folder),
                chdb_options={"config-file": str(_EMBEDDED_CONFIG)},
                **options,  # type: ignore[arg-type]
            )

        return cls(connect, database, _INLINE_BYTES)

    @classmethod
    def server(cls, url: str, user: str, password: str, database: str) -> "ClickHouse":
        def connect(**options: object) -> Client:
            return clickhouse_connect.get_client(
                dsn=url,
                username=user,
                password=password,
                autogenerate_session_id=False,
                connect_timeout=5,
                send_receive_timeout=120,
                **options,  # type: ignore[arg-type]
            )

        return cls(connect, database)

    def query(self, sql: str, parameters: Mapping[str, object]) -> bytes:
        with self._client() as client:
            return client.raw_query(sql, dict(parameters), fmt="JSONEachRow")

    def command(self, sql: str, parameters: Mapping[str, object]) -> None:
        with self._client() as client:
            client.command(sql, dict(parameters))

    def insert(self, table: str, json_lines: bytes) -> None:
        with self._client(quoting_data=True) as client:
            if len(json_lines) < self._inline_bytes:
                # chdb searches all of a statement, rows included, for `Python(name)`.
                rows = json_lines.replace(b"(", rb"\u0028")
                client.command(
                    f"INSERT INTO {table} SETTINGS max_threads = 1 FORMAT JSONEachRow", data=rows
                )
            else:
                client.raw_insert(table, insert_block=json_lines, fmt="JSONEachRow")

    def insert_all(self, inserts: Sequence[tuple[str, bytes]]) -> None:
        for table, json_lines in inserts:
            self.insert(table, json_lines)

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    @contextmanager
    def _client(self, quoting_data: bool = False) -> Iterator[Client]:
        with _explained(quoting_data):
            try:
                client = self._idle.get_nowait()
            except Empty:
                client = self._connect(database=self._database, settings=dict(_SETTINGS))
            try:
                yield client
            finally:
                self._idle.put(client)


@contextmanager
def _explained(quoting_data: bool = False) -> Iterator[None]:
    try:
        yield
    except OperationalError:
        raise StoreUnavailable(
            "ClickHouse cannot be reached; check that it runs at FORTNIGHT_CLICKHOUSE_URL."
        ) from None
    except ClickHouseError as error:
        if getattr(error, "code", None) in _CORRUPTION and not quoting_data:
            raise StoreUnavailable(DAMAGE_REPORT) from None
        # An insert's error quotes the rows, which may hold a post.
        detail = f"error {getattr(error, 'code', None)}" if quoting_data else str(error)[:500]
        raise StoreUnavailable(f"ClickHouse refused a statement: {detail}") from None
    except OSError as error:
        raise StoreUnavailable(f"The store cannot be written: {error.strerror}.") from None
