"""A Faust worker on a real broker, beside paper 1's text steps."""

import time
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
from msgspec.structs import replace

from fortnight.bench.replaying import with_the_paper
from fortnight.bench.services import running, scratch_topic
from fortnight.schemas.errors import FortnightError
from fortnight.schemas.events import Event
from fortnight.streams.kafka.publisher import Publisher
from fortnight.streams.runtime.ordering import batches

_SPAN = timedelta(days=13)


def worker_beside_the_paper(
    events: Sequence[Event], brokers: str, spacy_model: Path | None, folder: Path
) -> dict[str, float]:
    """Live posts, a record each and all within the window. The worker holds the data folder, so
    its CPU time includes ClickHouse's. The broker's is left out, and start-up is given apart."""
    start = datetime.now(UTC) - _SPAN
    live = (replace(e, created_at=start + _SPAN * n / len(events)) for n, e in enumerate(events))
    with scratch_topic(brokers) as (topic, settings):
        with closing(Publisher(topic)) as publisher:
            for batch in batches(live, 2_000_000):
                publisher.publish(batch)
        with running("worker", settings, folder) as worker:
            process, peak = psutil.Process(worker.pid), 0
            start_up = sum(process.cpu_times()[:2])
            while any(topic.backlog().values()):
                if worker.poll() is not None:
                    raise FortnightError("The worker stopped before it had finished.")
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.25)
            speed = len(events) / (sum(process.cpu_times()[:2]) - start_up)
    figures: dict[str, float] = {
        "posts": len(events),
        "posts_per_cpu_second": speed,
        "start_up_cpu_seconds": start_up,
        "peak_mb": peak / 2**20,
    }
    figures = with_the_paper(figures, events, spacy_model, folder)
    if ratio := figures.get("times_the_paper"):
        figures["times_the_paper_with_start_up"] = ratio / (1 + start_up * speed / len(events))
    return figures
