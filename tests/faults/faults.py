"""The faults. Each waits for its target to be up, strikes as events flow, and lets it recover."""

import signal
import time
from contextlib import ExitStack, contextmanager, suppress

import msgspec
import psutil

from fortnight.schemas.events import MAX_RECORD_BYTES, MAX_TEXT_CHARACTERS
from tests.servers import wait_until

PIPELINE_TABLES = (
    *("identities", "evidence", "alerts", "posts", "assessments", "standings", "checkpoints"),
    *("alert_posts", "concerns"),
)
SERVER_TABLES = ("pages", "pages", "decisions", "actions")
_VERSIONED_TABLES = ("evidence", "posts", "standings", "checkpoints")
_SESSION_SECONDS = 4
_CLOCK_STEPS = (-3600, -600, -90, 90, 600, 3600)


def kill_worker(strike):
    _kill(strike, strike.random.choice(strike.rig.workers), signal.SIGKILL)


def kill_server(strike):
    _kill(strike, strike.rig.server, signal.SIGKILL)


def kill_worker_between_inserts(strike):
    worker = strike.random.choice(strike.rig.workers)
    _spring(strike, [worker], f"die after {strike.random.choice(PIPELINE_TABLES)}")


def kill_server_between_inserts(strike):
    tables = SERVER_TABLES if strike.rig.broker else (*SERVER_TABLES, *PIPELINE_TABLES)
    _spring(strike, [strike.rig.server], f"die after {strike.random.choice(tables)}")


def kill_holder(strike):
    """Whichever of the server and the workers holds the data folder. Another must take it over."""
    _kill(strike, strike.rig.holder(), signal.SIGKILL)


def stop_holder(strike):
    _kill(strike, strike.rig.holder(), signal.SIGTERM)


def kill_holder_between_inserts(strike):
    """It has stored rows for another process, which never hears so."""
    table = strike.random.choice((*SERVER_TABLES, *PIPELINE_TABLES))
    _spring(strike, strike.rig.commands, f"die after {table}")


def rebalance(strike):
    """A worker leaves the group in good order, and joins it again."""
    _kill(strike, strike.random.choice(strike.rig.workers), signal.SIGTERM)


def freeze_worker(strike):
    """It loses its partitions in mid-batch, and wakes to write what it held."""
    worker = strike.random.choice(strike.rig.workers)
    with _target(strike, worker):
        strike.flow()
        worker.signal(signal.SIGSTOP)
        strike.prod(_SESSION_SECONDS + 2)
        worker.signal(signal.SIGCONT)


def freeze_worker_between_inserts(strike):
    """It wakes about when the other worker stores later events of the same members."""
    worker, half = strike.random.choice(strike.rig.workers), len(strike.events) // 2
    with strike.rig.locks["trap"], _target(strike, worker):
        _set_trap([worker], f"freeze before {strike.random.choice(_VERSIONED_TABLES)}".encode())
        strike.send(strike.events[:half], at_a_time=half)
        strike.prod_until(lambda: not worker.trap.value, "a worker to freeze")
        strike.flow()
        strike.prod(_SESSION_SECONDS + strike.random.uniform(1, 4))
        worker.signal(signal.SIGCONT)


def restart_broker(strike):
    with strike.rig.locks["broker"]:
        strike.flow()
        strike.rig.broker.kill()
        strike.prod(0.5)
        strike.rig.broker.start()


def kill_leader(strike):
    """Of three brokers, one that leads a partition. A crisis must page while it is away."""
    rig, topic = strike.rig, strike.rig.topic.settings.kafka_topic

    def leaders():
        partitions = rig.broker.partitions(topic) or []
        return all(len(in_sync) == 3 for _, in_sync in partitions) and [p[0] for p in partitions]

    with rig.locks["broker"]:
        leader = rig.broker.nodes[strike.random.choice(wait_until(leaders, "three replicas"))]
        strike.flow()
        leader.kill()
        strike.see_a_crisis_paged("from two brokers")
        leader.start()


def step_clock(strike):
    """On every process or on one. A crisis must page before the clock is put right."""
    rig, seconds = strike.rig, strike.random.choice(_CLOCK_STEPS)
    commands = strike.random.choice([rig.commands, [strike.random.choice(rig.commands)]])
    with rig.locks["clock"]:
        strike.flow()
        for command in commands:
            command.clock.value = seconds
        time.sleep(strike.random.uniform(0.3, 3))
        strike.see_a_crisis_paged(f"with the clock stepped by {seconds} s")
        for command in commands:
            command.clock.value = 0


def clickhouse_down(strike):
    """Embedded, the engine cannot be stopped apart from its process, so its calls fail."""
    if not (clickhouse := strike.rig.clickhouse):
        _hold_trap(strike, b"down")
        return
    with strike.rig.locks["clickhouse"]:
        strike.flow()
        clickhouse.kill()
        strike.prod(strike.random.uniform(0, 1))
        clickhouse.start()


def clickhouse_slow(strike):
    if not (clickhouse := strike.rig.clickhouse):
        _hold_trap(strike, b"slow")
        return
    with strike.rig.locks["clickhouse"]:
        strike.flow()
        clickhouse.process.send_signal(signal.SIGSTOP)
        strike.prod(strike.random.uniform(1, 3))
        clickhouse.process.send_signal(signal.SIGCONT)


def clickhouse_loses_an_answer(strike):
    """The rows are stored, and the writer is told that they are not."""
    table = strike.random.choice((*SERVER_TABLES, *PIPELINE_TABLES))
    _spring(strike, strike.rig.commands, f"lose answer {table}")


def full_disk(strike):
    """A server refuses inserts. Embedded, a limit on the size of files tears every write."""
    rig = strike.rig
    if rig.clickhouse:
        with rig.locks["clickhouse"]:
            strike.flow()
            (full := rig.clickhouse.folder / "full").touch()
            strike.prod(strike.random.uniform(0.5, 2))
            full.unlink()
        return
    with rig.locks["trap"], _target(strike, holder := rig.holder()):
        engine = psutil.Process(holder.process.pid)
        usual = engine.rlimit(psutil.RLIMIT_FSIZE)
        strike.flow()
        engine.rlimit(psutil.RLIMIT_FSIZE, (strike.random.choice([0, 100, 400]), usual[1]))
        strike.prod(strike.random.uniform(0.5, 2))
        with suppress(psutil.NoSuchProcess):
            engine.rlimit(psutil.RLIMIT_FSIZE, usual)


def failing_page_receiver(strike):
    receiver = strike.rig.receiver
    with strike.rig.locks["receiver"]:
        refusals = receiver.refusals
        receiver.mode = strike.random.choice(["erring", "hanging up", "stalling"])
        strike.flow()
        strike.prod_until(lambda: receiver.refusals > refusals, "a page to be refused")
        receiver.mode = "working"


def poison_records(strike):
    rig, lines = strike.rig, strike.lines()
    poisons = dict(strike.random.sample(sorted(_poisons(strike.name).items()), 4))
    if rig.broker and strike.random.random() < 0.7:
        strike.flow()
        strike.ledger.dead_letters += rig.produce([*poisons.values(), None], strike.random)
        return
    for poison in poisons.values():
        lines.insert(strike.random.randint(0, len(lines)), poison)
    rig.send(lines)
    strike.ledger.dead_letters += poisons


def repeated_delivery(strike):
    earlier = strike.random.choices(strike.ledger.events, k=30)
    again = [*strike.lines(), *map(msgspec.json.encode, earlier)]
    strike.flow()
    strike.rig.send(again + again)


def reordered_delivery(strike):
    """Includes events of the round that are not yet due, such as a deletion before its post."""
    early = strike.random.choices(strike.upcoming or strike.events, k=30)
    lines = [*strike.lines(), *map(msgspec.json.encode, early)]
    strike.random.shuffle(lines)
    for start in range(0, len(lines), 10):
        strike.rig.send(lines[start : start + 10])


def misplaced_records(strike):
    strike.rig.produce(strike.lines(), strike.random)


@contextmanager
def _target(strike, command):
    with strike.rig.locks[command]:
        command.wait_until_ready()
        yield


def _kill(strike, command, number):
    with _target(strike, command):
        exits = len(command.exits)
        strike.flow()
        command.signal(number)
        wait_until(lambda: len(command.exits) > exits, f"{command.name} to exit")


def _spring(strike, commands, trap):
    """In the first of `commands` to come to it."""
    with strike.rig.locks["trap"], ExitStack() as targets:
        for command in commands:
            targets.enter_context(_target(strike, command))
        exits = sum(len(command.exits) for command in commands)
        _set_trap(commands, trap.encode())
        strike.flow()
        strike.prod_until(lambda: not all(c.trap.value for c in commands), f"a process to {trap}")
        _set_trap(commands, b"")
        if trap.startswith("die"):
            wait_until(lambda: sum(len(c.exits) for c in commands) > exits, "it to exit")


def _hold_trap(strike, trap):
    with strike.rig.locks["trap"]:
        strike.rig.holder()
        strike.flow()
        _set_trap(strike.rig.commands, trap)
        strike.prod(strike.random.uniform(0.5, 2))
        _set_trap(strike.rig.commands, b"")
        time.sleep(0.1)


def _set_trap(commands, trap):
    for command in commands:
        command.trap.value = trap


def _poisons(name):
    """By the marker that each must leave among the dead letters."""
    when = '"created_at": "2026-01-01T00:00:00Z"'
    ends = {
        "torn": '"author": "x", "text": "cut o',
        "wrong-type": f'"author": "x", {when}, "text": {{"a": [1]}}}}',
        "no-author": f'{when}, "text": "hello"}}',
        "bad-date": '"author": "x", "created_at": "soon", "text": "hello"}',
        "long-text": f'"author": "x", {when}, "text": "{"a " * MAX_TEXT_CHARACTERS}"}}',
        "outsized": f'"author": "x", {when}, "text": "{"a" * MAX_RECORD_BYTES}"}}',
        "nested": f'"text": {"[" * 5000}{"]" * 5000}}}',
        "not-utf-8": '"author": \udcff\udcfe\0',
    }
    return {
        f"{name}-{kind}": f'{{"id": "{name}-{kind}", {end}'.encode(errors="surrogateescape")
        for kind, end in ends.items()
    }
