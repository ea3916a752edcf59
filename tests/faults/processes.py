"""Fortnight's own commands, as processes that can be hurt and are then restarted."""

import multiprocessing
import os
import signal
import time
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread

import psutil
import time_machine

from fortnight.cli import main
from fortnight.streams.store.engine import ClickHouse, StoreUnavailable
from tests.servers import wait_until

_MOST_FAILED_STARTS = 20

# Forking from a process that has done the imports makes a restart cheap.
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    [__name__, "fortnight.commands.server", "fortnight.streams.kafka.worker", "spacy", "xgboost"]
)


class Command:
    """`trap` tells the process how its store misbehaves: see `_set_traps`. `clock` holds the
    seconds by which its time of day is wrong."""

    def __init__(self, name, variables, folder, trapped=True):
        self.name = name
        self.trap = _forks.RawArray("c", 64) if trapped else None
        self.clock = _forks.RawValue("i", 0)
        self.log = []
        self.exits = []
        self.process = None
        self._arguments = ([name], variables, str(folder), self.trap, self.clock)
        self._may_start = Lock()
        self._stopping = Event()
        self._supervisor = Thread(target=self._supervise, daemon=True)
        self._started_at_line = 0

    def __enter__(self):
        self._supervisor.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        while self._supervisor.is_alive():
            self.signal(signal.SIGKILL)
            self._supervisor.join(0.2)

    @property
    def is_ready(self):
        greetings = ("Processing partitions", "Create the first account")
        lines = self.log[self._started_at_line :]
        return bool(self.process) and any(
            greeting in line for line in lines for greeting in greetings
        )

    def wait_until_ready(self):
        exits = len(self.exits)

        def is_ready():
            assert len(self.exits) < exits + _MOST_FAILED_STARTS, "".join(self.log[-30:])
            return self.is_ready

        wait_until(is_ready, f"{self.name} to start")

    def signal(self, number):
        if process := self.process:
            with suppress(ProcessLookupError):
                os.kill(process.pid, number)

    def has_open(self, path):
        with suppress(psutil.Error):
            process = self.process
            files = psutil.Process(process.pid).open_files() if process else []
            return any(file.path == str(path) for file in files)

    @contextmanager
    def stopped(self):
        with self._may_start:
            self.signal(signal.SIGKILL)
            wait_until(lambda: not self.process, f"{self.name} to exit")
            yield

    def _supervise(self):
        while not self._stopping.is_set():
            with self._may_start:
                process, lines = _start(*self._arguments)
                self.process = process
            for line in lines:
                self.log.append(line)
            was_ready = self.is_ready
            self._started_at_line = len(self.log)
            process.join()
            self.process = None
            self.exits.append((process.exitcode, was_ready))
            if process.exitcode > 0:
                time.sleep(0.5)


def run_once(arguments, variables, folder):
    """Gives a command's exit status, and all that it printed."""
    process, lines = _start(list(arguments), variables, str(folder), None, None)
    output = "".join(lines)
    process.join()
    return process.exitcode, output


def _start(*arguments):
    reader, writer = _forks.Pipe(duplex=False)
    process = _forks.Process(target=_run, args=(*arguments, writer))
    process.start()
    writer.close()

    def lines():
        with reader, open(reader.fileno(), errors="replace", closefd=False) as output:
            yield from output

    return process, lines()


def _run(arguments, variables, folder, trap, clock, output):
    for descriptor in (1, 2):
        os.dup2(output.fileno(), descriptor)
    os.chdir(folder)
    for variable in [variable for variable in os.environ if variable.startswith("FORTNIGHT_")]:
        del os.environ[variable]
    os.environ.update(variables)
    if trap is not None:
        _set_traps(trap)
    if clock is not None:
        Thread(target=_follow, args=[clock], daemon=True).start()
    main(arguments)


def _follow(clock):
    """Steps this process's time of day. ClickHouse reads the kernel's, even when embedded."""
    while True:
        if seconds := clock.value:
            with time_machine.travel(time.time() + seconds):
                while clock.value == seconds:
                    time.sleep(0.1)
        time.sleep(0.1)


def _set_traps(trap):
    """`die after TABLE`, `freeze before TABLE` and `lose answer TABLE` spring once. `down` and
    `slow` last until reset."""
    insert, client = ClickHouse.insert, ClickHouse._client

    def trapped_insert(self, table, json_lines):
        if trap.value == f"freeze before {table}".encode():
            trap.value = b""
            os.kill(os.getpid(), signal.SIGSTOP)
        insert(self, table, json_lines)
        if trap.value == f"die after {table}".encode():
            trap.value = b""
            os.kill(os.getpid(), signal.SIGKILL)
        if trap.value == f"lose answer {table}".encode():
            trap.value = b""
            raise StoreUnavailable("ClickHouse's answer was lost.")

    @contextmanager
    def trapped_client(self, **options):
        if trap.value == b"down":
            raise StoreUnavailable("ClickHouse is down.")
        if trap.value == b"slow":
            time.sleep(0.4)
        with client(self, **options) as connected:
            yield connected

    ClickHouse.insert, ClickHouse._client = trapped_insert, trapped_client
    # A worker that restarts itself would shed these traps, so its supervisor does it instead.
    os.execv = lambda *_: os._exit(0)
