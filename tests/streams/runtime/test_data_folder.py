import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from fortnight.schemas.errors import FortnightError
from fortnight.streams.runtime.data_folder import DataFolder, StandbyEngine
from fortnight.streams.runtime.sharing import listening
from fortnight.streams.store.engine import StoreUnavailable


class Named:
    """An engine that answers with its own name."""

    def __init__(self, name):
        self.name = name

    def query(self, sql, parameters):
        if sql == "fail":
            raise StoreUnavailable("refused")
        return self.name


@contextmanager
def holding(path, name):
    with (folder := DataFolder(path)).hold(), folder.share({"engine": Named(name)}):
        yield


def test_a_caller_finds_each_new_holder(tmp_path):
    with ExitStack() as calling:
        with holding(tmp_path, b"first"):
            engine = calling.enter_context(DataFolder(tmp_path).enter()).proxy("engine")
            assert engine.query("", {}) == b"first"
            with pytest.raises(StoreUnavailable, match="refused"):
                engine.query("fail", {})
        with pytest.raises(StoreUnavailable, match="stopped"):
            engine.query("", {})
        with holding(tmp_path, b"second"):
            assert engine.query("", {}) == b"second"


def test_a_standby_takes_over_only_a_folder_that_nobody_holds(tmp_path):
    folder = DataFolder(tmp_path)
    with ExitStack() as standing_by:

        def take_over():
            standing_by.enter_context(folder.hold())
            return Named(b"standby")

        with holding(tmp_path, b"first"):
            holders = standing_by.enter_context(folder.enter()).proxy("engine")
        engine = StandbyEngine(holders, take_over)
        with DataFolder(tmp_path).hold(), pytest.raises(StoreUnavailable):
            engine.query("", {})
        assert engine.query("", {}) == b"standby"


def test_an_emptied_secret_is_refused(tmp_path):
    (tmp_path / "api-token").write_text("\n")
    with pytest.raises(FortnightError, match="is empty"):
        DataFolder(tmp_path).secret("api-token")


def test_the_next_holder_removes_a_killed_ones_socket_and_spares_a_running_ones():
    killed = """import os
from fortnight.streams.runtime.sharing import listening
with listening({}) as address:
    print(address.path, end="", flush=True)
    os.kill(os.getpid(), 9)"""
    with listening({}) as running:
        left = subprocess.run([sys.executable, "-c", killed], capture_output=True, text=True).stdout
        assert left.endswith("/socket")
        with listening({}):
            assert not Path(left).parent.exists() and Path(running.path).exists()
    assert not Path(running.path).parent.exists()
