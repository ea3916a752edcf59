from datetime import UTC, datetime
from types import SimpleNamespace

from fortnight.schemas.concerns import Progress
from fortnight.streams.kafka import resolving
from fortnight.streams.kafka.records import Signal
from fortnight.streams.store.concerns import Unresolved


def test_each_concern_waits_its_own_time_for_a_worker_that_is_behind(monkeypatch):
    clock, waiting = SimpleNamespace(now=0), {}
    monkeypatch.setattr(resolving, "time", SimpleNamespace(monotonic=lambda: clock.now))
    resolver = resolving.KafkaResolver(
        SimpleNamespace(
            due=lambda: list(waiting.values()),
            resolve=lambda due: [waiting.pop(concern.id) for concern in due],
        ),
        SimpleNamespace(committed=dict, settings=SimpleNamespace(kafka_session_seconds=10)),
        SimpleNamespace(signal=lambda _: {1: 1}),
    )

    def waiting_at(seconds, new=""):
        clock.now = seconds
        if new:
            waiting[new] = Unresolved(new, Progress.PENDING, False, datetime.now(UTC))
            resolver.hear(Signal.RESOLVE)
        resolver.step({0})
        return list(waiting)

    waiting_at(0, "early")
    assert waiting_at(25, "late") == ["early", "late"]
    assert waiting_at(31) == waiting_at(54) == ["late"]
    assert waiting_at(56) == []
