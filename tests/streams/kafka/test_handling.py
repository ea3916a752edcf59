from contextlib import closing

from fortnight.streams.kafka.handling import Handler
from fortnight.streams.kafka.publisher import Publisher
from fortnight.streams.kafka.records import partition_of
from tests.events import FOUR_SYMPTOMS, post
from tests.streams.kafka.cluster import PARTITIONS


def test_the_clock_skips_other_workers_members_and_waits_out_a_backlog(cluster):
    authors = {partition_of(f"member {n}", PARTITIONS): f"member {n}" for n in range(40)}
    overdue = [post(author, FOUR_SYMPTOMS[0], days_ago=20) for author in authors.values()]
    for event in overdue:
        event.received_at = event.created_at
    cluster.installation.new_pipeline().process(overdue)
    cluster.sink.submit([post(authors[1]) for _ in range(10)])

    with closing(Publisher(cluster.topic)) as publisher:
        handler = Handler(cluster.installation, cluster.topic, publisher)
        handler.keep_time({0})
        handler.keep_time({1})

    in_window = [cluster.rows("standings", authors[n])[0]["posts"] for n in range(PARTITIONS)]
    assert in_window == [0, 1, 1, 1]
    assert cluster.store.column("SELECT lag FROM heartbeats ORDER BY stored_at") == [0, 10]


def test_a_version_comes_from_the_record_whatever_else_is_stored(cluster):
    cluster.installation.new_pipeline().process([post("earlier")])
    cluster.sink.submit([post("kim")])
    [record] = cluster.records()
    with closing(Publisher(cluster.topic)) as publisher:
        handler = Handler(cluster.installation, cluster.topic, publisher)
        handler.handle([[record._replace(timestamp=5)]])
    assert cluster.rows("standings", "kim")[0]["version"] == 5_000
