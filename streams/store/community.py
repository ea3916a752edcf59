"""The whole community over a period, which is after `start`, up to and including `end`."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

from msgspec import Struct

from fortnight.processors.levels import Shown, shown_level_in_sql
from fortnight.processors.moments import from_millis
from fortnight.schemas.features import WINDOW_DAYS
from fortnight.schemas.rows import AlertKind
from fortnight.schemas.symptoms import SYMPTOMS
from fortnight.streams.store.reports import span, within
from fortnight.streams.store.store import Store

_SENTENCES_A_MEMBER = 10
_START, _END = (f"fromUnixTimestamp64Milli({{{edge}:Int64}})" for edge in ("start", "end"))
_STEP = """intDiv(dateDiff('day', {first:Date32}, toDate32(at, {zone:String})), {days:UInt32})
    AS step"""
# The alerts of the period, and those from before it that are still open.
_ALERTS = f"""SELECT member, kind, cause FROM current_alerts WHERE {within("at")}
    UNION ALL SELECT member, kind, cause FROM open_alerts WHERE at <= {_START}"""


class Steps(Struct, frozen=True):
    """A chart's steps, each of so many days in `zone`, numbered from the one at `first`."""

    first: date
    days: int
    zone: ZoneInfo

    @property
    def parameters(self) -> dict[str, object]:
        return {"first": self.first, "days": self.days, "zone": self.zone.key}


class PostCounts(Struct):
    step: int
    posts: int = 0
    unassessed: int = 0
    tagged: int = 0
    sentiment: float | None = None
    emotions: tuple[float, ...] = ()


class AlertCount(Struct):
    step: int
    kind: AlertKind
    alerts: int


class LevelCount(Struct):
    """`symptoms` counts, of these members, those who showed each of `SYMPTOMS`."""

    shown: Shown
    members: int
    symptoms: list[int]


def time_held(store: Store) -> tuple[datetime, datetime] | None:
    """From the oldest post or alert to the newest, where a live alert is as new as its arrival."""
    [found] = store.records(
        """SELECT count() AS rows, toUnixTimestamp64Milli(min(at)) AS first,
            toUnixTimestamp64Milli(max(latest)) AS last
        FROM (
            SELECT at, at AS latest FROM post_times
            UNION ALL SELECT at, if(history, at, received_at) FROM current_alerts
        )"""
    )
    return (from_millis(found["first"]), from_millis(found["last"])) if found["rows"] else None


def post_counts(store: Store, start: datetime, end: datetime, steps: Steps) -> list[PostCounts]:
    return store.select(
        PostCounts,
        f"""SELECT {_STEP}, count() AS posts, countIf(p.unassessed) AS unassessed,
            countIf(symptoms != 0 AND NOT p.unassessed) AS tagged,
            avgForEach(p.emotions) AS emotions,
            avgOrNullIf(p.sentiment, NOT p.unassessed) AS sentiment
        FROM current_posts AS p WHERE {within("at")} AND NOT deleted GROUP BY step""",
        **span(start, end),
        **steps.parameters,
    )


def alert_counts(store: Store, start: datetime, end: datetime, steps: Steps) -> list[AlertCount]:
    sql = f"""SELECT {_STEP}, kind, count() AS alerts FROM current_alerts
        WHERE {within("at")} GROUP BY step, kind"""
    return store.select(AlertCount, sql, **span(start, end), **steps.parameters)


def members_in_crisis(store: Store, start: datetime, end: datetime) -> int:
    """Quick, and the same as `level_counts` gives."""
    sql = f"SELECT uniqExact(member) FROM ({_ALERTS}) WHERE kind = 'crisis'"
    return int(store.column(sql, **span(start, end))[0])


def level_counts(store: Store, start: datetime, end: datetime) -> list[LevelCount]:
    """Those who posted or had an alert, by the gravest level that they had in the period. A level
    from before it holds until the next assessment."""
    return store.select(
        LevelCount,
        f"""WITH alerted AS ({_ALERTS}), assessed AS (
            SELECT member, greatest(
                maxIf(level, at > {_START}), argMaxIf(level, (at, sequence), at <= {_START})
            ) AS gravest
            FROM current_assessments
            WHERE at > {_START} - INTERVAL {WINDOW_DAYS} DAY AND at <= {_END}
                AND member IN (SELECT member FROM members_ever_at_risk)
            GROUP BY member
        )
        SELECT {shown_level_in_sql()} AS shown, count() AS members,
            [{", ".join(f"sum(bitTest(mask, {bit}))" for bit in range(len(SYMPTOMS)))}] AS symptoms
        FROM (
            SELECT member, sum(read) AS posts, sum(unread) AS unassessed_posts,
                groupBitOr(tags) AS mask,
                member IN (SELECT member FROM alerted WHERE kind = 'crisis') AS open_crisis,
                member IN (SELECT member FROM alerted WHERE cause != 'check_in') AS open_case,
                member IN (SELECT member FROM alerted WHERE cause = 'check_in') AS worrying_check_in
            FROM (
                SELECT member, NOT unassessed AS read, unassessed AS unread, symptoms AS tags
                FROM current_posts WHERE {within("at")} AND NOT deleted
                UNION ALL SELECT member, false, false, 0 FROM alerted
            ) GROUP BY member
        ) AS active
        LEFT JOIN (SELECT member, toString(gravest) AS level FROM assessed) AS levels USING member
        GROUP BY shown""",
        **span(start, end),
    )


def tagged_sentences(
    store: Store, start: datetime, end: datetime, limit: int
) -> list[tuple[str, str]]:
    """The newest, each after its member, and only a few of any one member's."""
    rows = store.records(
        f"""SELECT member, arrayJoin(sentences) AS sentence FROM current_evidence
        WHERE {within("at")}
        ORDER BY at DESC LIMIT {_SENTENCES_A_MEMBER} BY member LIMIT {{limit:UInt32}}""",
        limit=limit,
        **span(start, end),
    )
    return [(row["member"], row["sentence"]) for row in rows]
