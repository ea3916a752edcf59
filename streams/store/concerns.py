"""The queries behind resolving concerns."""

from collections.abc import Collection, Sequence
from datetime import datetime

from msgspec import Struct

from fortnight.processors.directory import KnownPost, Person
from fortnight.processors.moments import DAY, to_millis
from fortnight.schemas.concerns import ConcernRow, Progress
from fortnight.streams.store.checkpoints import literals
from fortnight.streams.store.identities import loose_sql
from fortnight.streams.store.purging import delete_where
from fortnight.streams.store.store import Store

_NAMES_A_QUERY = 1_000


class Unresolved(Struct):
    id: str
    state: Progress
    history: bool
    received_at: datetime
    parent: int = 0


def unresolved_concerns(store: Store) -> list[Unresolved]:
    """In the order in which they are to be resolved."""
    return store.select(
        Unresolved,
        """SELECT id, state, history, received_at, parent FROM current_concerns
        WHERE state != 'resolved' ORDER BY at, lengthUTF8(post_id), post_id, revision, id""",
    )


def stored_among(store: Store, posts: Collection[int]) -> set[int]:
    return set(store.column(f"SELECT post FROM posts WHERE post IN {literals(posts)}"))


def concerns_by_id(store: Store, ids: Collection[str]) -> list[ConcernRow]:
    return store.select(ConcernRow, f"SELECT * FROM current_concerns WHERE id IN {literals(ids)}")


def related_concerns(
    store: Store, concerns: Sequence[ConcernRow], members: Collection[str], keys: Collection[str]
) -> list[ConcernRow]:
    """Resolved ones, without their words: pages on the account of the reporters with these
    `keys`, posts by these `members`, and replies to them."""
    parents, people = literals({concern.parent for concern in concerns}), literals(members)
    limited = literals({*keys, *members})
    return store.select(
        ConcernRow,
        f"""SELECT * EXCEPT (text, sentences, url) FROM current_concerns
        WHERE state = 'resolved' AND source != 'responder' AND (
            is_crisis AND if(reporter_key = '', member, reporter_key) IN {limited}
            OR source != 'report' AND (reporter IN {people} OR post IN {parents})
            OR source = 'reply' AND member IN {people}
        )""",
    )


def posts_replied_to(
    store: Store, concerns: Sequence[ConcernRow], members: Collection[str]
) -> list[KnownPost]:
    """The concerns' parents, and what `members` posted in the day before the concerns.

    A post that raised an alert was tagged `suicidality`, whatever has become of it since.
    """
    # The authors come from the table, where finding a post by its key alone is far quicker.
    parents = literals({concern.parent for concern in concerns})
    times = [to_millis(concern.at) for concern in concerns]
    return store.select(
        KnownPost,
        f"""WITH authors AS (
            SELECT member FROM posts WHERE post IN {parents}
            UNION ALL SELECT arrayJoin({{members:Array(String)}})
        )
        SELECT member, post, at, toBool((member, post) IN (
            SELECT member, post FROM current_alerts WHERE cause = 'post' AND member IN authors
        )) AS suicidal
        FROM current_posts WHERE member IN authors AND (
            post IN {parents}
            OR toUnixTimestamp64Milli(at) BETWEEN {min(times) - DAY} AND {max(times)}
        )""",
        members=list(members),
    )


def people_named(store: Store, names: Collection[str], members: Collection[str]) -> list[Person]:
    """These members, and any whose author id or handle is one of the `names`, in lower case."""
    ordered = sorted(names)
    return [
        person
        for start in range(0, len(ordered) or 1, _NAMES_A_QUERY)
        for person in store.select(
            Person,
            f"""WITH named AS (
                SELECT member, author, handle FROM current_identities
                WHERE member IN {literals(members)}
                    OR {loose_sql("author")} IN {{names:Array(String)}}
                    OR {loose_sql("handle")} IN {{names:Array(String)}}
            )
            SELECT member, author, handle, since FROM named LEFT JOIN (
                SELECT member, minOrNull(at) AS since FROM current_posts
                WHERE member IN (SELECT member FROM named) GROUP BY member
            ) AS firsts USING member""",
            names=ordered[start : start + _NAMES_A_QUERY],
        )
    ]


def drop_concerns(store: Store, ids: Collection[str]) -> int:
    return delete_where(store, "concerns", f"id IN {literals(ids)}") if ids else 0


def withdraw_untouched_alerts(store: Store, ids: Collection[str]) -> None:
    """With the concerns behind them. One that somebody has acted on is theirs to close."""
    if not ids:
        return
    sql = f"SELECT arrayJoin(alerts) AS alert FROM current_actions WHERE alert IN {literals(ids)}"
    if untouched := set(ids).difference(store.column(sql + " AND action != 'open'")):
        delete_where(store, "alerts", f"id IN {literals(untouched)}")
        delete_where(store, "concerns", f"alert IN {literals(untouched)}")


def case_is_about_someone_else(store: Store, member: str) -> bool | None:
    """Whether every open alert of the member's is. None if they have no open case."""
    flags = store.column(
        "SELECT about_someone_else FROM open_alerts WHERE member = {member:String}", member=member
    )
    return all(flags) if flags else None


def concerns_without_their_alert(store: Store) -> list[ConcernRow]:
    """Live ones whose alert was lost with a damaged part."""
    return store.select(
        ConcernRow,
        """SELECT * FROM current_concerns
        WHERE alert != '' AND NOT history AND alert NOT IN (SELECT id FROM alerts WHERE NOT history)
        ORDER BY at LIMIT 1 BY alert""",
    )
