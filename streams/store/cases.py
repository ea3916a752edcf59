"""Open cases, what was done about them, and follow-ups."""

from collections.abc import Collection
from datetime import date, datetime, timedelta
from operator import attrgetter

from msgspec import Struct

from fortnight.schemas.cases import (
    ActionRow,
    AlertWords,
    CaseRecord,
    CaseStateRow,
    Decision,
    FollowUp,
    OpenAlert,
)
from fortnight.streams.store.checkpoints import literals
from fortnight.streams.store.store import Store

# Members fall into 256 buckets, by the start of their pseudonym.
BUCKET_LENGTH = 2
_BUCKET = f"left(member, {BUCKET_LENGTH})"
_HOUR = timedelta(hours=1)
_MEMBERS = "member IN {members:Array(String)}"


def case_records(store: Store, members: Collection[str]) -> dict[str, CaseRecord]:
    """For each of these members who has an open case."""
    return _records(store, _MEMBERS, members=list(members))


def case_records_in(store: Store, buckets: Collection[str]) -> dict[str, CaseRecord]:
    return _records(store, f"{_BUCKET} IN {{buckets:Array(String)}}", buckets=list(buckets))


def _records(store: Store, condition: str, **parameters: object) -> dict[str, CaseRecord]:
    """Actions are read before alerts. If one is stored in between, the case seems to have no owner
    for a moment, and so to wait for someone, which is the safe mistake."""
    actions = store.select(
        ActionRow,
        f"""SELECT id, member, at, actor, action, alerts, owner, snoozed_until
        FROM current_actions WHERE {condition} ORDER BY at""",
        **parameters,
    )
    alerts = store.select(
        OpenAlert,
        f"SELECT * EXCEPT at FROM open_alerts WHERE {condition} ORDER BY received_at, id",
        **parameters,
    )
    records: dict[str, CaseRecord] = {}
    for alert in alerts:
        if alert.member not in records:
            records[alert.member] = CaseRecord(alert.member, [], [], [])
        records[alert.member].alerts.append(alert)
    if not records:
        return records
    open_ids = {alert.id for alert in alerts}
    for action in actions:
        if action.member in records and not open_ids.isdisjoint(action.alerts):
            records[action.member].actions.append(action)
    sql = f"SELECT * EXCEPT (stored_at, expires_at) FROM current_decisions WHERE {condition}"
    decisions = {d.alert: d for d in store.select(Decision, sql, **parameters)}
    for record in records.values():
        record.decisions = [decisions[a.id] for a in record.alerts if a.id in decisions]
    return records


def table_versions(store: Store, tables: Collection[str]) -> dict[str, int]:
    """A number for each table, which changes with any insert. It reads only the parts' names."""
    rows = store.records(
        """SELECT table, groupBitXor(cityHash64(name)) AS version FROM system.parts
        WHERE database = currentDatabase() AND table IN {tables:Array(String)} AND active
        GROUP BY table""",
        tables=list(tables),
    )
    return {row["table"]: row["version"] for row in rows}


def bucket_digests(store: Store, with_decisions: bool) -> dict[str, int]:
    """A number for each bucket of members, which changes with their cases, however late a row is
    stored. Rows that were replaced count too: a merge then costs one needless reading."""
    rows = store.records(
        f"""SELECT {_BUCKET} AS bucket, sum(cityHash64(id, stored_at)) AS digest FROM (
            SELECT member, id, stored_at FROM alerts WHERE NOT history
            UNION ALL SELECT member, id, stored_at FROM actions
            UNION ALL SELECT member, concat(alert, verdict), stored_at FROM decisions
            WHERE {{with_decisions:Bool}}
        ) GROUP BY bucket""",
        with_decisions=with_decisions,
    )
    return {row["bucket"]: row["digest"] for row in rows}


def absent_responders(store: Store) -> frozenset[str]:
    """Accounts that cannot work a case: disabled, only a viewer, or never yet used."""
    return frozenset(
        store.column(
            """SELECT name FROM current_accounts WHERE disabled OR role = 'viewer'
            OR (unused AND name NOT IN (SELECT actor FROM current_actions))"""
        )
    )


def members_with_action(store: Store, members: Collection[str], action_id: str) -> set[str]:
    sql = f"SELECT member FROM current_actions WHERE {_MEMBERS} AND id = {{id:String}}"
    return set(store.column(sql, members=list(members), id=action_id))


def last_action_at(store: Store, members: Collection[str]) -> datetime:
    """The start of 1970, if there has been none on any of them."""
    sql = f"SELECT max(at) FROM current_actions WHERE {_MEMBERS}"
    return datetime.fromisoformat(store.column(sql, members=list(members))[0])


def is_held(store: Store, member: str) -> bool:
    sql = "SELECT 1 FROM current_identities WHERE member = {member:String}"
    return bool(store.column(sql, member=member))


def last_closing(store: Store, member: str) -> ActionRow | None:
    """The last that still stands, and whose alerts are still held."""
    found = store.select(
        ActionRow,
        """SELECT * FROM closings WHERE member = {member:String} AND hasAny(alerts, (
            SELECT groupArray(id) FROM current_alerts WHERE member = {member:String}
        )) ORDER BY at DESC LIMIT 1""",
        member=member,
    )
    return next(iter(found), None)


def follow_ups(store: Store, due_by: date = date.max, member: str = "") -> list[FollowUp]:
    """Those that are still to be made, the earliest first."""
    found = store.select(
        FollowUp,
        "SELECT * FROM follow_ups WHERE {member:String} IN ('', member) ORDER BY due_on, member",
        member=member,
    )
    return [follow_up for follow_up in found if follow_up.due_on <= due_by]


def stored_states(store: Store) -> list[CaseStateRow]:
    """Of the cases that were open when the server last looked."""
    return store.select(CaseStateRow, "SELECT * FROM current_case_states WHERE notEmpty(alerts)")


class _Said(Struct):
    alert: str
    member: str
    at: datetime
    start: str


def words_behind(store: Store, alerts: Collection[OpenAlert]) -> dict[str, AlertWords]:
    """The start of the member's own post behind each alert, in the order in which they were
    written. It reads only rows that are stored before the alert, which wakes the pager."""
    # Several plain queries, since ClickHouse takes longer to plan one that joins them.
    said = store.select(
        _Said,
        f"""SELECT alert, member, at, leftUTF8(text, 2000) AS start FROM current_alert_posts
        WHERE (member, alert) IN {literals((alert.member, alert.id) for alert in alerts)}""",
    )
    if fearing := [(alert.member, alert.id) for alert in alerts if alert.about_someone_else]:
        said += store.select(
            _Said,
            f"""SELECT id AS alert, member, at, leftUTF8(text, 2000) AS start FROM (
                SELECT id, member, at FROM current_alerts WHERE (member, id) IN {literals(fearing)}
            ) AS raised JOIN (
                SELECT reporter, at AS written_at, text FROM current_concerns WHERE source = 'post'
            ) AS fears ON reporter = member AND written_at = at""",
        )
    if not said:
        return {}
    firsts = store.records(
        f"""SELECT member, min(at) AS first_at FROM current_posts
        WHERE member IN {literals({words.member for words in said})} GROUP BY member"""
    )
    since = {row["member"]: datetime.fromisoformat(row["first_at"]) for row in firsts}
    return {
        words.alert: AlertWords(words.start, since.get(words.member, words.at) < words.at - _HOUR)
        for words in sorted(said, key=attrgetter("at", "alert"))
    }
