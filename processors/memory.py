"""What the core remembers between batches, and its stored form."""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from fortnight.processors.episodes import Episode
from fortnight.processors.window import SPAN, Observation, Window
from fortnight.schemas.corrections import Mark
from fortnight.schemas.features import RiskInputs
from fortnight.schemas.rows import CheckpointRow

# No post has these keys, so a member's own state is stored under them.
MEMBER_KEY, SNAPSHOT_KEY = WINDOW_KEYS = 0, 2**64 - 1
NOBODY = ""
_MOST_CHANGES = 200
_VERSIONS_AN_EVENT = 1000


class PostState(Struct, omit_defaults=True, gc=False):
    """The newest versions of a post that were delivered, live or as history.

    A deletion that named no author is kept under `NOBODY` with the `post_id`, so that it can be
    readdressed, and without it once it has been. If its post comes later, it takes that post's
    `at`. `deleted_at` is the time of the last deletion, if a later edit may undo it.
    """

    at: int | None = None
    live: tuple[int, ...] = ()
    replayed: tuple[int, ...] = ()
    deleted: bool = False
    post_id: str | None = None
    deleted_at: int | None = None

    def has_deletion(self, at: int | None) -> bool:
        """A final deletion, which has no time, outranks any other."""
        if self.deleted_at is None:
            return self.deleted
        return at is not None and at <= self.deleted_at

    def has(self, revision: int, live: bool) -> bool:
        """A post known only as history counts as new when it arrives live."""
        return revision in self.live or (not live and revision in self.replayed)


class _StoredWindow(NamedTuple):
    """With `dropped`, the window is the member's snapshot less those posts, plus `observations`."""

    now: int = 0
    observations: list[Observation] | None = None
    mood_days: dict[int, tuple[int, int]] | None = None
    dropped: list[int] | None = None


class Conclusions(Struct, omit_defaults=True):
    """What was last concluded from a window. `live` is whether the last post came live."""

    scored: RiskInputs | None = None
    score: float = 0.0
    live: bool = False
    episode: Episode = field(default_factory=Episode)


class Record(Struct, omit_defaults=True):
    """What outlasts a member's window.

    `first_fortnight` keeps alert ids apart from those of an expired record of the same member.
    `identity_day` is when the identity was last stored: once a day is enough to keep it.
    `out_of_order` means that history came after later posts, and is to be assessed afresh.
    `last_tagged` holds the time and key of the posts that the next message may continue.
    `marks` are the tags that a responder found wrong.
    """

    first_fortnight: int = field(default=0, name="era")
    handle: str = ""
    handle_at: int = 0
    identity_day: int = 0
    assessments: int = 0
    live_episodes: int = 0
    peak_score: float = 0.0
    out_of_order: bool = field(default=False, name="disordered")
    last_tagged: tuple[tuple[int, int], ...] = ()
    marks: tuple[Mark, ...] = ()

    @property
    def live_episode(self) -> tuple[int, int]:
        """Names the latest, in the id of its `high_risk` alert."""
        return self.first_fortnight, self.live_episodes


@dataclass(slots=True)
class Member:
    """`version` rises with each change: by one for a tick or a correction.

    `revised` holds the posts that were edited or deleted since the `snapshot`. A stalled worker
    may yet replace that with a later one, in which they are as they were before.
    """

    pseudonym: str
    version: int
    record: Record
    last: Conclusions = dataclasses.field(default_factory=Conclusions)
    window: Window = dataclasses.field(default_factory=Window)
    snapshot: list[Observation] = dataclasses.field(default_factory=list)
    revised: set[int] = dataclasses.field(default_factory=set)

    def count_event(self, at: int, outranked: int) -> None:
        """A worker that stalled may store its batch after another has taken over, and the greater
        version stands. So the version depends on the member's events alone, and not on batches
        or ticks: whichever worker has got further through them wins."""
        steps = max(self.version, outranked) // _VERSIONS_AN_EVENT
        self.version = max(steps + 1, at) * _VERSIONS_AN_EVENT

    def take_handle(self, handle: str, at: int) -> None:
        """The handle on the newest post stands, whichever arrives first."""
        record = self.record
        if at >= record.handle_at:
            record.handle, record.handle_at = handle, at

    def checkpoints(self) -> list[CheckpointRow]:
        """A long window is stored whole only now and then, and otherwise as its changes since."""
        window, rows = self.window, []
        added, dropped = window.observations, []
        if self.snapshot:
            before = {held for held in self.snapshot if held.post not in self.revised}
            now = set(window.observations)
            added = sorted(now - before)
            dropped = sorted(self.revised.union(gone.post for gone in before - now))
        if len(added) + len(dropped) > _MOST_CHANGES:
            state = encode_state(window.observations)
            rows.append(CheckpointRow(SNAPSHOT_KEY, self.pseudonym, self.version, state))
            added, dropped = [], []
        uses_snapshot = bool(rows or self.snapshot)
        stored = _StoredWindow(
            window.now, added, window.mood_days, dropped if uses_snapshot else None
        )
        state = encode_state((self.record, self.last, stored))
        return [*rows, CheckpointRow(MEMBER_KEY, self.pseudonym, self.version, state)]

    @classmethod
    def restore(cls, row: CheckpointRow, stored_snapshot: str | None) -> "Member":
        record, last, stored = _members.decode(row.state)
        observations, snapshot = stored.observations or [], []
        if stored_snapshot and stored.dropped is not None:
            snapshot = _snapshots.decode(stored_snapshot)
            replaced = {*stored.dropped, *(observation.post for observation in observations)}
            observations = sorted(observations + [o for o in snapshot if o.post not in replaced])
        if record.handle and not record.handle_at:
            # Stored before handles were dated: it was seen with the latest post.
            record.handle_at = observations[-1].at if observations else stored.now - SPAN
        window = Window(stored.now, observations, stored.mood_days)
        return cls(
            row.member, row.version, record, last, window, snapshot, set(stored.dropped or ())
        )


class Memory:
    """The checkpoints that one batch needs."""

    def __init__(self, checkpoints: list[CheckpointRow], outranked: int = 0) -> None:
        self.outranked = outranked
        snapshots = {r.member: r.state for r in checkpoints if r.post == SNAPSHOT_KEY}
        self.members = {
            r.member: Member.restore(r, snapshots.get(r.member))
            for r in checkpoints
            if r.post == MEMBER_KEY
        }
        self.seen = {
            (r.member, r.post): decode_post_state(r.state)
            for r in checkpoints
            if r.post not in WINDOW_KEYS
        }
        self.versions = {(r.member, r.post): r.version for r in checkpoints}


_encoder = msgspec.json.Encoder()
_members = msgspec.json.Decoder(tuple[Record, Conclusions, _StoredWindow])
_snapshots = msgspec.json.Decoder(list[Observation])
decode_post_state = msgspec.json.Decoder(PostState).decode


def encode_state(state: object) -> str:
    return _encoder.encode(state).decode()
