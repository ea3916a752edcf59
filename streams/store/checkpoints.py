"""The queries that feed the core."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from fortnight.processors.arrivals import Arrival
from fortnight.processors.memory import NOBODY, WINDOW_KEYS, decode_post_state, encode_state
from fortnight.processors.moments import to_millis
from fortnight.processors.reassessing import CLOCK_TOLERANCE
from fortnight.schemas.events import Event
from fortnight.schemas.rows import CheckpointRow
from fortnight.streams.store.store import Store

_SLICE_OF_POSTS = 2**57


def literals(keys: Iterable[int | str | tuple[str, int | str]]) -> str:
    """Hashes as an SQL list. A batch has too many for a parameter, and none is a user's text."""
    return f"({','.join(map(repr, keys))})"


def select(store: Store, posts: Iterable[int], members: Iterable[str]) -> list[CheckpointRow]:
    # Every batch asks this, and the view and the default settings would double a small one's cost.
    return store.select(
        CheckpointRow,
        f"""SELECT post, member, max(version) AS version,
            argMax(state, stored.version) AS state
        FROM checkpoints AS stored
        WHERE post IN {literals(posts)} AND member IN {literals(members)} AND expires_at > now()
        GROUP BY post, member SETTINGS max_threads = 1, optimize_move_to_prewhere = 0""",
    )


def load(store: Store, arrivals: Sequence[Arrival]) -> list[CheckpointRow]:
    """In one query: the authors' windows, and what is known of these posts."""
    return select(
        store,
        {*WINDOW_KEYS, *(arrival.post for arrival in arrivals)},
        {NOBODY, *(arrival.member for arrival in arrivals)},
    )


def greatest_version(store: Store) -> int:
    """Among the rows that a batch stores before its checkpoints."""
    tables = "evidence", "posts", "assessments", "standings"
    each = " UNION ALL ".join(f"SELECT max(version) AS version FROM {table}" for table in tables)
    return int(store.column(f"SELECT max(version) FROM ({each})")[0])


def members_by_post(store: Store, posts: Iterable[int]) -> dict[int, set[str]]:
    found = store.records(
        f"""SELECT post, member FROM current_checkpoints
        WHERE post IN {literals(posts)} AND member != ''
        GROUP BY post, member LIMIT 2 BY post"""
    )
    members = defaultdict(set)
    for record in found:
        members[record["post"]].add(record["member"])
    return members


def readdressed_deletions(store: Store) -> list[Event]:
    """A day is long enough to outlast a race with the post, or a crash after noting one."""
    noted = store.records(
        """SELECT post, argMax(state, version) AS state FROM checkpoints
        WHERE member = '' AND stored_at > now() - 86400 GROUP BY post"""
    )
    orphans = {r["post"]: note for r in noted if (note := decode_post_state(r["state"])).post_id}
    if not orphans:
        return []
    found = store.records(
        f"""WITH meant AS (
            SELECT post, member, argMax(state, version) AS state FROM checkpoints
            WHERE post IN {literals(orphans)} GROUP BY post, member
        )
        SELECT post, author, state FROM meant JOIN (
            SELECT member, author FROM current_identities
            WHERE member IN (SELECT member FROM meant)
        ) AS named USING member"""
    )
    return [
        Event(kind="deletion", id=note.post_id, author=r["author"])
        for r in found
        if (note := orphans[r["post"]]).post_id
        and note.at in (None, decode_post_state(r["state"]).at)
    ]


def forget_revisions(store: Store) -> None:
    """Lets every post be read again when it is next sent. Its time, and a deletion, still stand."""
    # In slices of the key, so that memory does not grow with the store.
    for low in range(0, 2**63, _SLICE_OF_POSTS):
        rows = store.select(
            CheckpointRow,
            f"""SELECT post, member, max(version) + 1 AS version,
                argMax(state, stored.version) AS state
            FROM current_checkpoints AS stored
            WHERE post > {low} AND post <= {low + _SLICE_OF_POSTS} AND member != ''
            GROUP BY post, member""",
        )
        for row in rows:
            row.state = encode_state(replace(decode_post_state(row.state), live=(), replayed=()))
        store.insert(rows)


class Due(Struct, gc=False):
    member: str
    history: bool
    author: str = ""


def due_members(store: Store, now: datetime, clock: datetime, with_authors: bool) -> list[Due]:
    """Those with a post to expire by `now`, and those whose window is ahead of the clock."""
    due = """SELECT member, history FROM current_standings
        WHERE due_at <= fromUnixTimestamp64Milli({now:Int64})
            OR as_of > fromUnixTimestamp64Milli({latest:Int64})"""
    if with_authors:
        due = f"""WITH due AS ({due}) SELECT member, history, author FROM due JOIN (
            SELECT member, author FROM current_identities WHERE member IN (SELECT member FROM due)
        ) AS named USING member"""
    return store.select(Due, due, now=to_millis(now), latest=to_millis(clock) + CLOCK_TOLERANCE)


def replay_is_recent(store: Store) -> bool:
    return bool(
        store.column("SELECT 1 FROM posts WHERE history AND stored_at > now() - 3600 LIMIT 1")
    )
