"""Opens the store and the sink that the settings describe: embedded, or servers."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from pydantic import Field, SecretStr, model_validator

from fortnight.models.risk.model import RiskModel
from fortnight.processors.core import Core, CoreSettings
from fortnight.processors.pseudonyms import Pseudonyms
from fortnight.processors.text.analyser import TextSettings
from fortnight.schemas.errors import FortnightError
from fortnight.schemas.events import Rejected
from fortnight.streams.runtime.data_folder import DataFolder, StandbyEngine
from fortnight.streams.runtime.pipeline import Pipeline
from fortnight.streams.runtime.read_ahead import ReadAheadAnalyser
from fortnight.streams.runtime.sink import EmbeddedSink, Sink
from fortnight.streams.store.consent import ConsentLists
from fortnight.streams.store.damage import damaged_parts
from fortnight.streams.store.dead_letters import store_dead_letters
from fortnight.streams.store.engine import DAMAGE_REPORT, ClickHouse, Engine
from fortnight.streams.store.facts import settle
from fortnight.streams.store.failed_writes import ReopeningEngine
from fortnight.streams.store.migrations import migrate
from fortnight.streams.store.store import RetentionSettings, Store

logger = logging.getLogger(__name__)

_SHORTEST_SECRET = 16


class InstallationSettings(CoreSettings, TextSettings, RetentionSettings):
    data_dir: Path = Path("fortnight-data")
    secret: SecretStr | None = Field(default=None, min_length=_SHORTEST_SECRET)
    opt_in_only: bool = False
    kafka_brokers: str | None = None
    clickhouse_url: str | None = None
    clickhouse_user: str = "default"
    clickhouse_password: SecretStr = SecretStr("")
    clickhouse_database: str = Field(default="fortnight", pattern=r"^\w+$")

    @model_validator(mode="after")
    def _servers_come_with_what_they_need(self) -> Self:
        if self.clickhouse_url and not self.secret:
            raise ValueError(
                "With a ClickHouse server, set FORTNIGHT_SECRET to the same long random value "
                "for every process."
            )
        return self


@dataclass
class Installation:
    """`holds_folder` is false where another process holds it, or where there is none."""

    settings: InstallationSettings
    store: Store
    pseudonyms: Pseudonyms
    consent: ConsentLists
    holds_folder: bool
    _open_sink: Callable[["Installation"], Sink]

    @cached_property
    def sink(self) -> Sink:
        return self._open_sink(self)

    def reject(self, rejected: Sequence[Rejected]) -> None:
        store_dead_letters(self.store, self.pseudonyms, self.consent, rejected)

    def new_pipeline(self) -> Pipeline:
        analyser = ReadAheadAnalyser(self.settings)
        core = Core(self.settings, analyser, RiskModel(), self.pseudonyms)
        return Pipeline(core, self.store, self.consent, analyser)


def embedded_sink(installation: Installation) -> Sink:
    return EmbeddedSink(installation.new_pipeline)


@contextmanager
def open_installation(
    settings: InstallationSettings,
    open_sink: Callable[[Installation], Sink] = embedded_sink,
    share: bool = False,
) -> Iterator[Installation]:
    """With `share`, other commands can use the data folder while this one holds it."""
    with ExitStack() as stack:
        folder = DataFolder(settings.data_dir)
        # Without Kafka's partitions, the folder's lock is what gives each member one writer.
        distributed = bool(settings.clickhouse_url and settings.kafka_brokers)
        holder = None if distributed else stack.enter_context(folder.enter())

        def own_engine() -> Engine:
            return stack.enter_context(closing(_engine(settings, folder)))

        def take_over() -> Engine:
            with ExitStack() as taking:
                taking.enter_context(folder.hold())
                engine = taking.enter_context(closing(_engine(settings, folder)))
                taking.enter_context(folder.share({"engine": engine}))
                stack.push(taking.pop_all())
            return engine

        engine: Engine = holder.proxy("engine") if holder else own_engine()
        # With Kafka the holder is only whichever of the server and the workers started first.
        if holder and share and settings.kafka_brokers:
            engine = StandbyEngine(engine, take_over)
        store = Store(engine, settings)
        migrate(store)
        if damaged_parts(store):
            logger.error(DAMAGE_REPORT)

        pseudonyms = Pseudonyms(
            settings.secret.get_secret_value() if settings.secret else folder.secret("secret")
        )
        if settle(store, "secret fingerprint", pseudonyms.fingerprint) != pseudonyms.fingerprint:
            raise FortnightError(
                "The pseudonym secret is not the one that this store was made with; restore "
                "FORTNIGHT_SECRET, or the data folder's `secret` file, from your backup."
            )
        installation = Installation(
            settings,
            store,
            pseudonyms,
            ConsentLists(store, pseudonyms, settings.opt_in_only),
            holds_folder=not holder and not distributed,
            _open_sink=(lambda _: holder.proxy("sink"))
            if holder and not settings.kafka_brokers
            else open_sink,
        )
        if share and installation.holds_folder:
            stack.enter_context(folder.share({"engine": engine, "sink": installation.sink}))
        yield installation


def _engine(settings: InstallationSettings, folder: DataFolder) -> ClickHouse | ReopeningEngine:
    database = settings.clickhouse_database
    if settings.clickhouse_url:
        password = settings.clickhouse_password.get_secret_value()
        return ClickHouse.server(
            settings.clickhouse_url, settings.clickhouse_user, password, database
        )
    return ReopeningEngine(
        folder.path, partial(ClickHouse.embedded, folder.path / "clickhouse", database)
    )
