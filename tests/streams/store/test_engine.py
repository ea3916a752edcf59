from types import SimpleNamespace

import pytest

from fortnight.schemas.rows import IdentityRow
from fortnight.streams.store import failed_writes
from fortnight.streams.store.engine import ClickHouse, StoreUnavailable
from tests.events import post

AWKWARD = [
    "'; DROP TABLE posts; --",
    "Python(os) \\(\n\nSELECT 1;",
    "{name:String} %(name)s FORMAT CSV",
    "/* \0 \u2028 😀",
]


@pytest.fixture(scope="module")
def installation(new_installation):
    with new_installation() as installation:
        yield installation


@pytest.mark.parametrize("copies", [1, 1_000])
def test_text_stays_text_in_a_small_insert_and_a_large_one(installation, copies):
    store, texts = installation.store, AWKWARD * copies
    store.insert([IdentityRow(f"{n:04}", text, str(copies)) for n, text in enumerate(texts)])
    sql = f"SELECT author FROM current_identities WHERE handle = '{copies}' ORDER BY member"
    assert store.column(sql) == texts


def test_no_checkpoint_follows_a_write_that_failed_silently(installation, monkeypatch):
    insert, query, written = ClickHouse.insert, ClickHouse.query, []

    def counting_failures(engine, sql, parameters):
        if sql == failed_writes._FAILURES and "posts" in written:
            return b'{"value":1000}\n'
        return query(engine, sql, parameters)

    def tearing(engine, table, rows):
        insert(engine, table, rows)
        written.append(table)

    monkeypatch.setattr(ClickHouse, "insert", tearing)
    monkeypatch.setattr(ClickHouse, "query", counting_failures)
    with pytest.raises(StoreUnavailable, match="disk full"):
        installation.sink.submit([post("kim")])
    assert "checkpoints" not in written


def test_no_table_is_defined_on_a_nearly_full_disk(installation, monkeypatch):
    monkeypatch.setattr(failed_writes.shutil, "disk_usage", lambda _: SimpleNamespace(free=70_000))
    with pytest.raises(StoreUnavailable, match="disk is full"):
        installation.store.execute("CREATE VIEW new AS SELECT 1")
    assert not installation.store.column("SELECT name FROM system.tables WHERE name = 'new'")
