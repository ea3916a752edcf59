"""What `doctor` asks of the pipeline and the pager."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from enum import StrEnum
from typing import TYPE_CHECKING

from msgspec import Struct

from fortnight.casework.monitoring.canary import CanaryResult
from fortnight.casework.monitoring.health import describe
from fortnight.casework.paging.sample_page import send_test_page
from fortnight.casework.paging.settings import PagingSettings
from fortnight.casework.reasons import counted
from fortnight.schemas.errors import FortnightError
from fortnight.streams.runtime.installation import Installation
from fortnight.streams.store.damage import damaged_parts, detach_corrupt_parts
from fortnight.streams.store.engine import DAMAGE_REPORT
from fortnight.streams.store.health import (
    a_server_has_addresses,
    engine_facts,
    failing_receivers,
    has_live_posts,
    read_health,
)
from fortnight.streams.store.store import Store

if TYPE_CHECKING:
    from fortnight.streams.kafka.settings import KafkaSettings

_LOW_DISK_BYTES = 2**30


class Verdict(StrEnum):
    OK = "ok"
    SKIPPED = "skipped"
    WARNING = "warning"
    FAILED = "failed"


class Finding(Struct):
    check: str
    verdict: Verdict
    detail: str


Outcome = tuple[Verdict, str]


def examine(name: str, check: Callable[[], Iterable[Outcome]]) -> Iterator[Finding]:
    """A check that cannot be made has failed, and the others go on."""
    try:
        for verdict, detail in check():
            yield Finding(name, verdict, detail)
    except FortnightError as error:
        yield Finding(name, Verdict.FAILED, str(error))


def check_store(store: Store) -> Iterator[Outcome]:
    engine = engine_facts(store)
    verdict = Verdict.WARNING if engine.free_bytes < _LOW_DISK_BYTES else Verdict.OK
    yield verdict, f"ClickHouse {engine.version}, with {engine.free_bytes / 1e9:.1f} GB free."
    detach_corrupt_parts(store)
    if tables := sorted({part.table for part in damaged_parts(store)}):
        yield Verdict.FAILED, f"{DAMAGE_REPORT} The damage is in {', '.join(tables)}."


def check_kafka(settings: "KafkaSettings") -> Iterator[Outcome]:
    from fortnight.streams.kafka.topic import Topic

    with closing(Topic(settings)) as topic:
        topic.ensure()
        workers, backlog = topic.workers(), topic.backlog()
    summary = (
        f"{counted(len(backlog), 'partition')}, {counted(workers, 'worker')}, "
        f"{counted(sum(backlog.values()), 'event')} waiting."
    )
    if workers:
        yield Verdict.OK, summary
    else:
        yield Verdict.FAILED, f"{summary} Start `fortnight worker`."


def check_health(store: Store) -> Iterator[Outcome]:
    health = read_health(store)
    for outage in health.outages:
        yield Verdict.FAILED, describe(outage, health)
    if not health.outages:
        yield Verdict.OK, "The server is running, and reports no outage."
    if not has_live_posts(store):
        yield Verdict.WARNING, "No live post has arrived yet."


def check_canary(probe: CanaryResult) -> Iterator[Outcome]:
    if not probe.stored:
        yield Verdict.FAILED, f"No worker stored the post within {probe.seconds:.0f} seconds."
    elif not probe.raised_a_crisis:
        yield Verdict.FAILED, "A plain statement of intent raised no crisis; reinstall the models."
    else:
        yield Verdict.OK, f"A made-up post raised a crisis in {probe.seconds:.1f} seconds."


def check_paging(store: Store, grafana_pages: bool | None) -> Iterator[Outcome]:
    """By what is running, and not by this command's settings. None is for not known."""
    server_pages = a_server_has_addresses(store)
    if server_pages and grafana_pages:
        yield Verdict.WARNING, "Both the server and Grafana page, so each crisis pages twice."
    elif server_pages or grafana_pages:
        yield Verdict.OK, f"{'The server' if server_pages else 'Grafana'} pages on a crisis."
    elif grafana_pages is None:
        yield Verdict.WARNING, "Nobody would be paged, unless by Grafana, which was not checked."
    else:
        yield (
            Verdict.WARNING,
            "Nobody would be paged: set FORTNIGHT_PAGE_ON_CALL, and start Fortnight with it.",
        )
    for receiver, error in failing_receivers(store).items():
        yield Verdict.FAILED, f"Pages to {receiver} fail: {error}"


def check_test_page(installation: Installation, settings: PagingSettings) -> Iterator[Outcome]:
    trials = send_test_page(installation, settings)
    if not trials:
        yield Verdict.FAILED, "There is no address to send it to; set FORTNIGHT_PAGE_ON_CALL."
    for receiver, audiences, error in trials:
        who = f"{receiver} ({', '.join(audiences)})"
        yield (Verdict.FAILED, f"{who}: {error}") if error else (Verdict.OK, f"{who} took it.")
