"""The Faust app: one agent that stores batches, and timers for the clock and for concerns."""

import asyncio
import logging
import os
import signal
import time
import traceback
from contextlib import closing
from threading import Timer
from typing import Any

import faust
from aiokafka.errors import KafkaError

from fortnight.schemas.errors import FortnightError
from fortnight.streams.kafka.consumer import FAUST_LOGGER, Batch, BatchConsumer
from fortnight.streams.kafka.handling import Handler
from fortnight.streams.kafka.publisher import METADATA_AGE_MS, Publisher
from fortnight.streams.kafka.settings import KafkaSettings
from fortnight.streams.kafka.topic import KafkaUnavailable, Topic
from fortnight.streams.runtime.background import TICK_SECONDS
from fortnight.streams.runtime.installation import Installation

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 1
_RESOLVE_SECONDS = 0.1
_WARN_EVERY_SECONDS = 10
_STOP_SECONDS = 20
_PARTITION_FETCH_BYTES = 256 * 1024  # Kafka still sends a larger record, on its own.


class MustRestart(FortnightError):
    """An outage stopped Faust, which does not start cleanly twice in one process."""


def run_worker(installation: Installation, settings: KafkaSettings) -> None:
    """Until SIGINT or SIGTERM. After `KafkaUnavailable`, it can be called again."""
    # They report each failed connection, many times a second. An outage is logged here instead.
    for name in ("aiokafka", "faust", "mode"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with closing(Topic(settings)) as topic, closing(Publisher(topic)) as publisher:
        topic.ensure()
        if expired := topic.expired():
            logger.error("Kafka deleted %d records for their age before any worker came", expired)
        handler = Handler(installation, topic, publisher)
        asyncio.run(_Worker(settings, handler).run())


class _App(faust.App):  # type: ignore[misc]
    logger = FAUST_LOGGER

    def _create_directories(self) -> None:
        """They are for tables, and there are none."""

    def _new_consumer(self) -> BatchConsumer:
        self.transport.Consumer = BatchConsumer
        consumer: BatchConsumer = super()._new_consumer()
        return consumer


def _new_app(settings: KafkaSettings) -> _App:
    credentials = None
    if settings.kafka_password:
        credentials = faust.SASLCredentials(
            mechanism=settings.kafka_sasl_mechanism,
            username=settings.kafka_username,
            password=settings.kafka_password.get_secret_value(),
            ssl_context=settings.ssl_context(),
        )
    app = _App(
        settings.kafka_group,
        loop=asyncio.get_running_loop(),
        broker=[f"kafka://{address}" for address in settings.kafka_brokers],
        broker_client_id="fortnight-worker",
        broker_credentials=credentials,
        ssl_context=settings.ssl_context(),
        broker_session_timeout=settings.kafka_session_seconds,
        broker_heartbeat_interval=settings.kafka_session_seconds / 10,
        broker_max_poll_records=2_000,
        consumer_auto_offset_reset="earliest",
        consumer_max_fetch_size=_PARTITION_FETCH_BYTES,
        consumer_metadata_max_age_ms=METADATA_AGE_MS,
        key_serializer="raw",
        value_serializer="raw",
        stream_recovery_delay=0,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )
    app.boot_strategy.enable_kafka_producer = False
    return app


async def _stop(app: _App, status: int) -> None:
    """Faust, left half stopped, can keep the process alive for good. Ending it loses nothing."""
    try:
        async with asyncio.timeout(_STOP_SECONDS):
            await app.consumer.let_go()
            await app.stop()
    except TimeoutError:
        logger.warning("The worker did not stop in time. Its last batch will be processed again.")
        last_resort = Timer(_STOP_SECONDS, os._exit, [status])
        last_resort.daemon = True
        last_resort.start()


class _Worker:
    def __init__(self, settings: KafkaSettings, handler: Handler) -> None:
        self._settings = settings
        self._handler = handler
        self._generation = 0
        self._ended = asyncio.Event()
        self._failure: FortnightError | None = None
        self._warned_at = -float("inf")

    async def run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._ended.set)
        app = self._app = _new_app(self._settings)
        app.agent(app.topic(self._settings.kafka_topic, acks=False), name="posts")(self._agent)
        jobs = self._run_app(), self._keep_time(), self._keep_resolving()
        tasks = [asyncio.create_task(job) for job in jobs]
        await self._ended.wait()
        await _stop(app, status=1 if self._failure else 0)
        for task in tasks:
            task.cancel()
        if self._failure:
            raise self._failure

    async def _agent(self, batches: Any) -> None:
        batch: Batch
        async for batch in batches:
            try:
                async with self._app.consumer.holding(batch) as is_current:
                    if is_current:
                        batch.leave_waiting(await self._store(batch))
            except Exception as error:
                self._note(error)

    async def _store(self, batch: Batch) -> list[Any]:
        if batch.generation != self._generation:
            self._generation = batch.generation
            self._handler.start_over()
        try:
            return await asyncio.to_thread(self._handler.handle, batch.records.values())
        except FortnightError:
            await asyncio.sleep(_RETRY_SECONDS)
            raise

    async def _keep_time(self) -> None:
        while True:
            while not self._app.started or self._app.rebalancing or not self._app.rebalancing_count:
                await asyncio.sleep(0.1)
            try:
                async with self._app.consumer.holding_partitions() as owned:
                    await asyncio.to_thread(self._handler.keep_time, owned)
            except Exception as error:
                self._note(error)
            await asyncio.sleep(TICK_SECONDS)

    async def _keep_resolving(self) -> None:
        resolver = self._handler.resolver
        while True:
            await asyncio.sleep(_RESOLVE_SECONDS)
            if resolver.has_work and self._app.started:
                try:
                    async with self._app.consumer.holding_partitions() as owned:
                        await asyncio.to_thread(resolver.step, owned)
                except Exception as error:
                    self._note(error)
                    await asyncio.sleep(_RETRY_SECONDS)

    async def _run_app(self) -> None:
        try:
            await self._app.start()
            await self._app._crashed.wait()
            raise self._app.crash_reason
        except (KafkaError, OSError) as error:
            self._end(MustRestart(KafkaUnavailable.after(error)))
        except Exception as error:
            self._note(error)

    def _note(self, error: Exception) -> None:
        """An outage is waited out. Anything else ends the process, with nothing acknowledged."""
        if not isinstance(error, FortnightError):
            # The error's own message may quote a post.
            frames = "".join(traceback.format_tb(error.__traceback__))
            self._end(FortnightError(f"The worker failed with {type(error).__name__}:\n{frames}"))
        elif time.monotonic() - self._warned_at > _WARN_EVERY_SECONDS:
            self._warned_at = time.monotonic()
            logger.warning("%s Nothing is lost; trying again.", error)

    def _end(self, failure: FortnightError) -> None:
        if not self._ended.is_set():
            self._failure = failure
            self._ended.set()
