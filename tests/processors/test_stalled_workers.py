"""Two workers on one partition: the store keeps the greater version, whichever is written last."""

from random import Random

import pytest
from msgspec.structs import replace

from fortnight.processors.arrivals import arrivals_of
from fortnight.processors.memory import NOBODY, Memory
from fortnight.schemas.events import Event
from tests.processors.world import FOUR, World, day, live_post


class Partition:
    """Each worker is a generator, which pauses between reading and each of its inserts."""

    def __init__(self, random):
        self.random, self.core = random, World().core
        self.log, self.stored = [], 0
        self.checkpoints, self.standings, self.posts = {}, {}, {}

    def append(self, event):
        """Records' times repeat and run backwards."""
        self.log.append((event, self.random.choice([7, 7, 7, self.random.randrange(100)])))

    def batch(self, records):
        events, times = zip(*records, strict=True)
        # A worker caps the time of receipt by its own clock, which may be wrong.
        now = day(10 + self.random.random())
        arrivals = arrivals_of(events, self.core.pseudonyms, now, times)
        yield from self._store(self.core.process(arrivals, list(self.checkpoints.values())))

    def tick(self):
        yield from self._store(self.core.tick(list(self.checkpoints.values()), day(10)))

    def next_records(self):
        return self.log[self.stored : self.stored + self.random.choice([1, 2, 3, 4, 8])]

    def owner(self):
        while records := self.next_records():
            yield from self.batch(records)
            self.stored += len(records)
            if self.random.random() < 0.3:
                yield from self.tick()

    def memory(self):
        return Memory(list(self.checkpoints.values()))

    def window(self):
        [member] = self.memory().members.values()
        return {observation.post for observation in member.window.observations}

    def _store(self, results):
        for table, rows in (
            (self.posts, results.posts),
            (self.standings, results.standings),
            (self.checkpoints, results.checkpoints),
        ):
            yield
            for row in rows:
                key = row.member, getattr(row, "post", None)
                table[key] = max(row, table.get(key, row), key=lambda row: row.version)


def run_together(workers, random):
    while workers:
        worker = random.choice(workers)
        for _ in range(random.choice([1, 1, 4, 30])):
            if next(worker, "ended") == "ended":
                workers.remove(worker)
                break


@pytest.mark.parametrize("changes_a_snapshot", [200, 2])
def test_a_stalled_worker_loses_no_post_and_revives_none(changes_a_snapshot, monkeypatch):
    monkeypatch.setattr("fortnight.processors.memory._MOST_CHANGES", changes_a_snapshot)
    for random in map(Random, range(150)):
        partition = Partition(random)
        posts = [replace(live_post(n, FOUR), received_at=None) for n in range(5)]
        named, nameless = random.sample(posts, 2)
        events = [*posts, Event(kind="deletion", id=named.id, author="kim"), *posts[:2]]
        for event in random.sample(events, len(events)):
            partition.append(event)
        elsewhere = partition.batch([(Event(kind="deletion", id=nameless.id), 50)])
        stalled = [partition.batch(partition.next_records()), partition.tick()]
        run_together([partition.owner(), elsewhere, *stalled], random)
        for (member, _), state in partition.memory().seen.items():
            if member == NOBODY and state.post_id:
                partition.append(Event(kind="deletion", id=state.post_id, author="kim"))
        run_together([partition.owner()], random)

        kept = {partition.core.pseudonyms.post(p.id) for p in posts if p not in (named, nameless)}
        assert partition.window() == kept
        assert {row.post for row in partition.posts.values() if not row.deleted} == kept
        assert [standing.posts for standing in partition.standings.values()] == [len(kept)]


@pytest.mark.parametrize("logged_at", [0, 5, 2 * 10**12])
def test_a_post_replaces_its_early_deletion_whatever_the_records_time(logged_at):
    partition, post = Partition(Random(0)), live_post(0)
    list(partition.batch([(Event(kind="deletion", id=post.id, author="kim"), 10**12)]))
    list(partition.batch([(post, logged_at)]))
    [state] = partition.memory().seen.values()
    assert state.deleted and state.live


def test_a_final_deletion_replaces_one_that_an_earlier_release_stored():
    partition, deletion = Partition(Random(0)), Event(kind="deletion", id="1", author="kim")
    list(partition.batch([(replace(deletion, deleted_at=day(1)), 10**12)]))
    [row] = partition.checkpoints.values()
    row.version = 10**15  # They were in microseconds.
    list(partition.batch([(deletion, 10**12 + 1)]))
    assert [state.deleted_at for state in partition.memory().seen.values()] == [None]


def test_a_stalled_tick_does_not_undo_a_later_post():
    partition = Partition(Random(0))
    list(partition.batch([(live_post(0), 7)]))
    next(stalled := partition.tick())
    list(partition.batch([(live_post(1), 7)]))
    list(stalled)
    assert len(partition.window()) == 2


def test_a_stalled_snapshot_does_not_bring_back_a_post_deleted_since(monkeypatch):
    monkeypatch.setattr("fortnight.processors.memory._MOST_CHANGES", 2)
    partition, records = Partition(Random(0)), [(live_post(n), n) for n in range(4)]
    next(stalled := partition.batch(records))
    deletion = Event(kind="deletion", id=records[3][0].id, author="kim")
    list(partition.batch(records[:3]))
    list(partition.batch([records[3], (deletion, 4)]))
    list(partition.tick())
    list(stalled)
    assert len(partition.window()) == 3
