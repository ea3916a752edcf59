from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from multiprocessing import get_context

from fortnight.streams.store.engine import ClickHouse
from fortnight.streams.store.failed_writes import ReopeningEngine
from fortnight.streams.store.purging import delete_where
from fortnight.streams.store.store import Store


def rows_left_after_tearing(folder, kept):
    folder.mkdir()
    embedded = partial(ClickHouse.embedded, folder / "clickhouse", "fortnight")
    with closing(ReopeningEngine(folder, embedded)) as engine:
        store = Store(engine)
        store.execute("CREATE TABLE t ORDER BY n AS SELECT arrayJoin([1, 2, 3, 4]) AS n")
        delete_where(store, "t", "n = 1")
        delete_where(store, "t", "n = 2")
    whole, torn = sorted(folder.rglob("mutation_*.txt"))
    torn.write_bytes(torn.read_bytes()[:kept])
    with closing(ReopeningEngine(folder, embedded)) as engine:
        assert whole.exists()
        delete_where(Store(engine), "t", "n = 3")
        return Store(engine).column("SELECT n FROM t")


def test_a_deletion_torn_by_a_full_disk_leaves_a_folder_that_opens(tmp_path):
    # The engine allows one folder to a process.
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        for kept in (0, 18, -8, -1):
            assert process.submit(rows_left_after_tearing, tmp_path / str(kept), kept).result() == [
                4
            ]
