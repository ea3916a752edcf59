import json
import signal
import time
from contextlib import closing
from datetime import UTC, datetime

import psutil
import pytest
from msgspec import to_builtins
from msgspec.json import encode

from fortnight.casework.corrections import mark_wrong
from fortnight.processors.corrections import words_key
from fortnight.schemas.accounts import Account, Role
from fortnight.schemas.events import MAX_RECORD_BYTES, Event
from fortnight.streams.kafka.records import CLOSING_HEADER, partition_of
from fortnight.streams.kafka.sink import KafkaSink
from fortnight.streams.runtime.replay import replay
from tests.events import (
    CRISIS,
    FOUR_SYMPTOMS,
    IDEATION,
    LONG,
    fortnight_json,
    high_risk_posts,
    post,
)
from tests.faults.processes import Command
from tests.servers import ClickHouseServer, wait_until
from tests.streams.kafka.cluster import PARTITIONS, Cluster

EXTREME_DATES = ("1980-01-01T00:00:00Z", "2199-12-31T23:59:59Z")


@pytest.fixture(scope="module")
def running(broker, clickhouse, tmp_path_factory):
    with Cluster(broker, clickhouse, tmp_path_factory.mktemp("workers")) as cluster:
        cluster.workers = cluster.start_workers(2)
        yield cluster


def test_records_scattered_by_another_producer_reach_their_authors_one_window(running):
    posts = high_risk_posts("scattered")
    for number, codec in enumerate(["gzip", "lz4", "zstd", None]):
        with running.producer(compression_type=codec) as producer:
            for event in posts[number::PARTITIONS]:
                producer.send(running.name, encode(event), partition=number).get(30)
    wait_until(lambda: len(running.rows("posts", "scattered")) == len(posts), "every post")
    running.drain()
    [standing] = running.rows("standings", "scattered")
    assert (standing["posts"], standing["level"]) == (len(posts), "high_risk")
    assert [alert["kind"] for alert in running.rows("alerts", "scattered")] == ["high_risk"]


def test_bad_records_become_dead_letters_with_their_place_and_stop_nothing(running):
    bad = [b'{"id": "torn", "te', b"\xff\xfe", b"[]", None, b"x" * (MAX_RECORD_BYTES + 1)]
    with running.producer() as producer:
        sent = [producer.send(running.name, value, b"neighbour") for value in bad]
        sent.append(producer.send(running.name, b"{}", b"neighbour", [CLOSING_HEADER]))
        producer.send(running.name, encode(post("neighbour", CRISIS)), b"neighbour").get(30)
    running.drain()
    assert set(running.store.column("SELECT place FROM dead_letters")) == {
        f"topic {running.name}, partition {record.partition}, offset {record.offset}"
        for record in (future.get() for future in sent)
    }
    assert [alert["kind"] for alert in running.rows("alerts", "neighbour")] == ["crisis"]


def test_odd_values_are_stored_or_set_aside_and_never_hold_up_a_partition(running):
    oddities = [
        *({field: "half \ud83d a pair"} for field in ("id", "author", "text", "handle", "url")),
        *({field: "nul \0 and '\\ quotes"} for field in ("id", "author", "text", "community")),
        *({"created_at": at, "history": history} for at in EXTREME_DATES for history in (True, 0)),
        *({"received_at": at} for at in (*EXTREME_DATES, "soon", 5)),
        {"kind": "edit", "edited_at": EXTREME_DATES[1]},
    ]
    with running.producer() as producer:
        for number, oddity in enumerate(oddities):
            record = to_builtins(post(f"odd {number}", CRISIS)) | oddity
            producer.send(running.name, json.dumps(record).encode()).get(30)
    running.drain()
    running.sink.submit([post("after the odd", CRISIS)])
    running.drain()
    assert running.rows("alerts", "after the odd")
    assert not any(worker.exits for worker in running.workers)


def test_a_post_dated_in_the_future_counts_from_its_records_time(running):
    event = post("hasty", days_ago=-30, received_at=datetime(2100, 1, 1, tzinfo=UTC))
    with running.producer() as producer:
        written = producer.send(running.name, encode(event), b"hasty").get(30)
    running.drain()
    [row] = running.rows("posts", "hasty")
    assert round(datetime.fromisoformat(row["at"]).timestamp() * 1000) == written.timestamp


def test_a_deletion_that_names_no_author_finds_its_post(running):
    event = post("regretful", FOUR_SYMPTOMS[0])
    running.sink.submit([event])
    running.drain()
    running.sink.submit([Event(kind="deletion", id=event.id)])
    wait_until(lambda: running.rows("posts", "regretful")[0]["deleted"], "the deletion")


def test_a_replay_counts_its_own_alerts_and_not_those_of_one_beside_it(running):
    own, other = (post(author, CRISIS, 30, history=True) for author in ("own", "other"))
    running.sink.submit([own])
    with closing(KafkaSink(running.settings, running.installation)) as beside:
        beside.submit([other])
    running.drain()
    [alert] = running.sink.close_replay(own.created_at).alerts
    assert alert.member == running.installation.pseudonyms.member("own")


def test_a_silent_members_window_empties_by_the_clock(running):
    running.sink.submit([post("silent", FOUR_SYMPTOMS[0], days_ago=14 - 5 / 86_400)])
    running.drain()
    wait_until(lambda: running.rows("standings", "silent")[0]["posts"] == 0, "the post to expire")


def test_commits_go_on_past_the_gaps_that_transactions_leave(running):
    with running.producer(transactional_id="gaps") as producer:
        producer.init_transactions()
        for _ in range(3):
            producer.begin_transaction()
            producer.send(running.name, encode(post("careful")), b"careful")
            producer.commit_transaction()
    wait_until(lambda: len(running.rows("posts", "careful")) == 3, "the transactions")
    running.sink.submit([post("careful")])
    running.drain()
    assert len(running.rows("posts", "careful")) == 4


def test_workers_beat_and_leave_no_port_file_or_post_text(running):
    running.sink.submit([post("private", CRISIS)])
    running.drain()
    beating = "SELECT DISTINCT instance FROM heartbeats WHERE component = 'worker'"
    wait_until(lambda: len(running.store.column(beating)) == 2, "both heartbeats")
    assert not list(running.folder.iterdir())
    for worker in running.workers:
        sockets = psutil.Process(worker.process.pid).net_connections()
        assert not [socket for socket in sockets if socket.status == psutil.CONN_LISTEN]
        assert all("Processing partitions" in line for line in worker.log)


def test_conversations_across_partitions_give_the_embedded_alerts_through_kills(
    running, installation
):
    def conversation(tag, **fields):
        def said(minute, name, text="Morning all.", **more):
            more |= {"id": f"{tag}{minute}", "handle": f"{tag}_{name}", **fields}
            return post(f"{tag} {name}", text, (60 - minute) / 1440, **more)

        plea = {"text": "Please don't hurt yourself, I'm scared for you.", "reply_to": f"{tag}2"}
        reports = [
            said(10 + n, f"target{n}", kind="report", reporter=f"{tag}_ann", urgent=True)
            for n in range(4)
        ]
        return [
            said(0, "kira"),
            said(1, "ann", f"@mods @{tag}_kira says she is going to kill herself tonight"),
            said(2, "lee", IDEATION),
            *(said(minute, name, **plea) for minute, name in ((3, "bob"), (4, "cy"))),
            *reports,
        ]

    def alerts(store):
        return store.column(
            """SELECT concat(author, ' ', kind, ' ', cause) AS line
            FROM current_alerts JOIN current_identities USING member
            WHERE match(author, '^(live|past) ') ORDER BY line"""
        )

    live, past = conversation("live"), conversation("past", history=True)
    assert len({partition_of(event.author, PARTITIONS) for event in live[:2]}) == 2
    for event in live:
        installation.sink.submit([event])
    replay(installation, past)
    expected = alerts(installation.store)
    assert {"live kira crisis report", "live lee crisis replies"} < set(expected)
    assert "live target2 review report" in expected

    assert replay(running.installation, past[::-1]).counts()["alerts"] == len(expected) / 2
    for worker in running.workers:
        worker.trap.value = b"die after concerns"
    running.sink.submit(live)
    wait_until(lambda: len(alerts(running.store)) >= len(expected), "the concerns")
    assert alerts(running.store) == expected
    assert any(worker.exits for worker in running.workers)


def test_a_crisis_overtakes_long_posts_and_a_kill_loses_none_of_them(running):
    flood = [post(f"long {n}", f"{LONG} {n}") for n in range(200)]
    exits = sum(len(worker.exits) for worker in running.workers)
    running.drain()
    for worker in running.workers:
        worker.wait_until_ready()
    running.sink.submit([*flood, post("after the flood", CRISIS)])
    wait_until(lambda: running.rows("alerts", "after the flood"), "the crisis")
    running.workers[0].signal(signal.SIGKILL)
    running.drain()
    assert sum(len(worker.exits) for worker in running.workers) > exits
    stored = running.store.column(
        """SELECT posts.stored_at FROM current_posts AS posts JOIN current_identities USING member
        WHERE startsWith(author, 'long ') ORDER BY 1"""
    )
    assert len(stored) == len(flood)
    assert running.rows("alerts", "after the flood")[0]["stored_at"] < stored[len(flood) // 2]


def test_a_worker_waits_for_clickhouse_and_acknowledges_nothing(broker, tmp_path):
    with ClickHouseServer(tmp_path) as clickhouse, Cluster(broker, clickhouse, tmp_path) as cluster:
        sink = cluster.sink
        clickhouse.kill()
        worker = cluster.start_worker()
        wait_until(lambda: "cannot be reached" in "".join(worker.log), "a warning at the start")
        clickhouse.start()
        worker.wait_until_ready()

        clickhouse.kill()
        sink.submit([post("patient", CRISIS)])
        wait_until(lambda: "Nothing is lost" in "".join(worker.log), "a warning")
        time.sleep(2)
        assert sum(cluster.topic.backlog().values()) == 1

        clickhouse.start()
        cluster.drain()
        assert len(cluster.rows("alerts", "patient")) == 1
        worker.signal(signal.SIGTERM)
        assert wait_until(lambda: worker.exits, "the worker to stop") == [(0, True)]


def test_without_a_clickhouse_server_a_worker_takes_over_the_data_folder(broker, tmp_path):
    variables = broker.new_topic() | {"FORTNIGHT_DATA_DIR": str(tmp_path / "data")}
    with Command("worker", variables, tmp_path) as holder:
        holder.wait_until_ready()
        with Command("worker", variables, tmp_path, trapped=False) as guest:
            guest.wait_until_ready()
            since = len(guest.log)
            holder.__exit__()
            wait_until(lambda: "this one has it" in "".join(guest.log), "the guest to notice")
            wait_until(lambda: "[0, 1, 2, 3]" in "".join(guest.log[since:]), "it to take over")
            (file := tmp_path / "posts.jsonl").write_bytes(encode(post("shared", CRISIS)))
            [counts] = fortnight_json("replay", file, env=variables)
    assert (counts["accepted"], counts["alerts"]) == (1, 1)
    assert "Starting again" not in "".join(guest.log)


def test_a_corrected_joke_is_rescored_by_its_worker_and_pages_no_more(running):
    installation, joke = running.installation, post("joker", CRISIS, days_ago=1)
    running.sink.submit([joke])
    wait_until(lambda: running.rows("standings", "joker"), "the joke")
    member, key = installation.pseudonyms.member("joker"), installation.pseudonyms.post(joke.id)
    ana = Account("ana", Role.RESPONDER, "", False, "")
    mark_wrong(installation, ana, member, key, words_key(installation.pseudonyms, member, CRISIS))
    running.sink.submit([post("joker", CRISIS)])
    wait_until(lambda: running.rows("standings", "joker")[0]["posts"] == 2, "the second joke")
    assert sorted(alert["kind"] for alert in running.rows("alerts", "joker")) == [
        "crisis",
        "review",
    ]
    assert running.rows("standings", "joker")[0]["level"] == "no_risk"
