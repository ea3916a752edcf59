"""Works out which events are new, before any of them is tagged."""

from collections.abc import Iterable
from datetime import datetime
from itertools import chain, repeat
from typing import NamedTuple

from msgspec.structs import replace

from fortnight.processors.memory import NOBODY, PostState
from fortnight.processors.moments import to_millis
from fortnight.processors.pseudonyms import Pseudonyms
from fortnight.schemas.events import Event

SETTLED = PostState(deleted=True)
_UNSEEN = PostState()
# Check-ins and reports are numbered apart from posts.
_KEY_PREFIXES = {"check_in": "check-in\0", "report": "report\0"}
_REVISIONS_KEPT = 32  # An older one that comes again is tagged again, to no effect.


class Arrival(NamedTuple):
    """An event with its keys. `member` is `NOBODY` for a deletion that names no author.

    `logged_at` is its Kafka record's time, in milliseconds. Every worker reads the same one,
    whereas `received_at` is capped by the worker's own clock.
    """

    event: Event
    member: str
    post: int
    received_at: datetime
    logged_at: int | None = None


class Update(NamedTuple):
    """An arrival not seen before, with what was known of its post before and after it.

    `meets_deletion` marks the post that a deletion with no author turns out to have meant.
    """

    arrival: Arrival
    before: PostState
    after: PostState
    is_latest: bool
    meets_deletion: bool


def arrivals_of(
    events: Iterable[Event], pseudonyms: Pseudonyms, now: datetime, logged_at: Iterable[int] = ()
) -> list[Arrival]:
    return [
        Arrival(
            event,
            pseudonyms.member(event.author) if event.author else NOBODY,
            pseudonyms.post(_KEY_PREFIXES.get(event.kind, "") + event.id),
            event.received_at or now,
            logged,
        )
        for event, logged in zip(events, chain(logged_at, repeat(None)), strict=False)
    ]


def find_updates(
    arrivals: Iterable[Arrival], seen: dict[tuple[str, int], PostState]
) -> list[Update]:
    """Drop the repeats, and record the rest in `seen`."""
    updates = []
    for arrival in arrivals:
        event, member, post, received_at, _ = arrival
        before, nameless = seen.get((member, post), _UNSEEN), seen.get((NOBODY, post), _UNSEEN)
        meets = member != NOBODY and nameless.post_id is not None
        if event.kind == "deletion":
            is_final = meets or member == NOBODY
            deleted_at = to_millis(event.deleted_at) if event.deleted_at and not is_final else None
            if before.has_deletion(deleted_at) and not meets:
                continue
            post_id = event.id if member == NOBODY else None
            after = replace(before, deleted=True, post_id=post_id, deleted_at=deleted_at)
            is_latest = True
        else:
            revision, live = event.revision_order, not event.history
            if before.has(revision, live):
                continue
            meets = meets and nameless.at is None
            # A post dated in the future counts from its receipt; an edit never makes it younger.
            at = to_millis(min(event.created_at or received_at, received_at))
            is_latest = meets or revision >= max((0, *before.live, *before.replayed))
            stays_deleted = before.deleted and not (is_latest and _recovers(event, before))
            after = PostState(
                at if before.at is None else min(at, before.at),
                _with(before.live, revision) if live else before.live,
                before.replayed if live else _with(before.replayed, revision),
                stays_deleted or meets,
                deleted_at=None if meets else before.deleted_at,
            )
        seen[member, post] = after
        if meets:
            # A stalled worker may yet store the post as it was before the deletion came. So the
            # deletion is kept until it has also come in turn among the author's own events.
            is_settled = event.kind == "deletion"
            seen[NOBODY, post] = SETTLED if is_settled else replace(nameless, at=after.at)
        updates.append(Update(arrival, before, after, is_latest, meets))
    return updates


def _recovers(edit: Event, post: PostState) -> bool:
    return bool(edit.edited_at and post.deleted_at and to_millis(edit.edited_at) > post.deleted_at)


def _with(revisions: tuple[int, ...], revision: int) -> tuple[int, ...]:
    if not revisions:
        return (revision,)
    return tuple(sorted((*revisions, revision))[-_REVISIONS_KEPT:])
