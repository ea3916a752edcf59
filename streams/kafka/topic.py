"""The topic itself: creating it, and how far its workers have come."""

import logging
from collections.abc import Callable
from threading import RLock
from typing import Any, TypeVar

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import ConfigResource, OffsetSpec
from kafka.errors import KafkaError, TopicAlreadyExistsError, TopicAuthorizationFailedError
from tenacity import retry, retry_if_exception, stop_after_delay, wait_fixed

from fortnight.schemas.errors import FortnightError
from fortnight.streams.kafka.settings import MAX_MESSAGE_BYTES, KafkaSettings

logger = logging.getLogger(__name__)

# At DEBUG it logs whole records. Its errors, many a second in an outage, reach us as exceptions.
logging.getLogger("kafka").setLevel(logging.CRITICAL)

Offsets = dict[int, int]
Answer = TypeVar("Answer")

_HOUR_MS = 3_600_000
_PATIENCE_SECONDS = 10
_MOST_REPLICAS = 3


class KafkaUnavailable(FortnightError):
    """Kafka did not confirm a request, which can be made again."""

    @classmethod
    def after(cls, error: Exception) -> "KafkaUnavailable":
        return cls(
            f"Kafka did not take the request ({type(error).__name__}); check that it runs at "
            "FORTNIGHT_KAFKA_BROKERS, and the TLS and SASL settings."
        )


class Topic:
    """Each call blocks, is safe from any thread, and raises `KafkaUnavailable` on failure."""

    def __init__(self, settings: KafkaSettings) -> None:
        self.settings = settings
        self._name = settings.kafka_topic
        self._admin: Any = None
        self._lock = RLock()
        self._ensured = False

    def ensure(self) -> None:
        """Create the topic if it is missing."""
        self._ask(self._ensure)
        self._ensured = True

    def delete(self) -> None:
        self._ask(lambda admin: admin.delete_topics([self._name]))

    def ends(self) -> Offsets:
        return self._ask(lambda admin: self._offsets(admin, OffsetSpec.LATEST))

    def progress(self) -> Offsets:
        """By partition, the offset of the first record that the workers have yet to store."""
        return self._ask(self._progress)

    def committed(self) -> Offsets:
        """As `progress`, in one request of three, since it ignores what the retention removed."""
        return self._ask(self._committed)

    def backlog(self) -> Offsets:
        progress = self.progress()
        return {number: end - progress.get(number, 0) for number, end in self.ends().items()}

    def expired(self) -> int:
        """How many records the retention removed ahead of the workers."""
        earliest = self._ask(lambda admin: self._offsets(admin, OffsetSpec.EARLIEST))
        committed = self.committed()
        return sum(max(earliest.get(n, 0) - offset, 0) for n, offset in committed.items())

    def workers(self) -> int:
        group = self.settings.kafka_group
        return self._ask(lambda admin: len(admin.describe_groups([group])[group]["members"]))

    def close(self) -> None:
        with self._lock:
            admin, self._admin = self._admin, None
            if admin:
                admin.close()

    def _ask(self, question: Callable[[Any], Answer]) -> Answer:
        with self._lock:
            try:
                self._admin = self._admin or KafkaAdminClient(
                    request_timeout_ms=_PATIENCE_SECONDS * 1000,
                    bootstrap_timeout_ms=_PATIENCE_SECONDS * 1000,
                    **self.settings.client_options(),
                )
                # A new or restarted broker takes a moment to choose its coordinators.
                return retry(
                    retry=retry_if_exception(lambda error: getattr(error, "retriable", False)),
                    stop=stop_after_delay(_PATIENCE_SECONDS),
                    wait=wait_fixed(0.2),
                    reraise=True,
                )(question)(self._admin)
            except (KafkaError, OSError) as error:
                self.close()
                raise KafkaUnavailable.after(error) from None

    def _ensure(self, admin: Any) -> None:
        if self._partitions(admin):
            if not self._ensured:
                self._check_retention(admin)
            return
        replicas = min(len(admin.describe_cluster()["brokers"]), _MOST_REPLICAS)
        configs = self._retention() | {
            "max.message.bytes": str(MAX_MESSAGE_BYTES),
            "min.insync.replicas": str(max(replicas - 1, 1)),
            # Retention and the time of receipt go by the broker's clock, not a producer's word.
            "message.timestamp.type": "LogAppendTime",
        }
        topic = {
            "num_partitions": self.settings.kafka_partitions,
            "replication_factor": replicas,
            "configs": configs,
        }
        try:
            admin.create_topics({self._name: topic}, wait_for_metadata=True)
        except TopicAlreadyExistsError:
            admin.wait_for_topics([self._name])

    def _retention(self) -> dict[str, str]:
        """Kafka deletes a segment only once its newest record is old, so each spans an hour."""
        return {
            "cleanup.policy": "delete",
            "retention.ms": str(self.settings.kafka_retention_days * 24 * _HOUR_MS),
            "segment.ms": str(_HOUR_MS),
        }

    def _check_retention(self, admin: Any) -> None:
        """Others may rely on a topic that they made, so it is changed only when asked."""
        wanted = self._retention()
        resource = ConfigResource("topic", self._name, wanted)
        try:
            found = admin.describe_configs([resource], config_filter="all")["topic"][self._name]
        except TopicAuthorizationFailedError:
            return
        if all(found.get(name, {}).get("value") == value for name, value in wanted.items()):
            return
        if "kafka_retention_days" in self.settings.model_fields_set:
            outcome = admin.alter_configs([resource])["topic"][self._name]
            if outcome != "OK":
                logger.warning("The topic's retention could not be changed: %s", outcome)
        else:
            logger.warning(
                "Topic %s has a retention of its own, and holds every post's text for that long. "
                "Set FORTNIGHT_KAFKA_RETENTION_DAYS to change it.",
                self._name,
            )

    def _partitions(self, admin: Any) -> int:
        return len(admin.describe_topics([self._name])[0]["partitions"])

    def _offsets(self, admin: Any, which: Any) -> Offsets:
        asked = {TopicPartition(self._name, n): which for n in range(self._partitions(admin))}
        found = admin.list_partition_offsets(asked)
        return {place.partition: answer.offset for place, answer in found.items()}

    def _committed(self, admin: Any) -> Offsets:
        group = self.settings.kafka_group
        return {
            place.partition: committed.offset
            for place, committed in admin.list_group_offsets(group)[group].items()
            if place.topic == self._name and committed.offset >= 0
        }

    def _progress(self, admin: Any) -> Offsets:
        committed, earliest = self._committed(admin), self._offsets(admin, OffsetSpec.EARLIEST)
        return {number: max(first, committed.get(number, 0)) for number, first in earliest.items()}
