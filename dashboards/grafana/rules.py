"""The alert rules, in the shape of a provisioning file.

On a query error the rules keep their last state. Grafana's `Alerting` would page a crisis that
is not there, and its `Error` would end those that are. One rule fires on the error itself.
"""

from typing import NamedTuple

from fortnight.casework.monitoring.health import describe
from fortnight.casework.paging.hours import DAY_MINUTES, WorkingHours
from fortnight.casework.paging.receivers.grafana import RULE_TITLES
from fortnight.casework.paging.settings import PagingSettings
from fortnight.dashboards.grafana.contacts import ALWAYS, NOBODY, Contact, Contacts
from fortnight.dashboards.grafana.queries import DATA_SOURCE_UID, Json, Sql
from fortnight.schemas.pages import URGENT, PageKind
from fortnight.streams.store.health import Outage

FOLDER = "Fortnight"

_OUTAGE_TITLES = {
    Outage.SERVER_DOWN: "Server down",
    Outage.WORKER_DOWN: "Worker down",
    Outage.FEED_SILENT: "Feed silent",
    Outage.SOURCE_FAILING: "Source failing",
    Outage.LAG: "Lag rising",
    Outage.DEAD_LETTERS: "Dead letters rising",
    Outage.PAGES_FAILING: "Pages failing",
    Outage.STORAGE_DAMAGED: "Storage damaged",
}


class Group(NamedTuple):
    name: str
    seconds: int
    rules: list[Json]


def rule_groups(settings: PagingSettings) -> list[Group]:
    contacts = Contacts(settings)
    return [
        Group("Cases", 10, _case_rules(settings, contacts)),
        Group("Outages", 30, _outage_rules(settings, contacts)),
    ]


def _case_rules(settings: PagingSettings, contacts: Contacts) -> list[Json]:
    def case(name: str, title: str, kind: PageKind | None, rows: str, advice: str) -> Json:
        # With no row at all, Grafana would keep the last instances, and their pseudonyms.
        sql = f"SELECT member, alert, 1 AS waiting FROM {rows} UNION ALL SELECT 'none', 'idle', 0"
        repeat = interval if kind in (PageKind.ESCALATION, PageKind.STORM) else "24h"
        who, url = "member {{ .Labels.member }}", settings.case_url("{{ .Labels.member }}")
        if kind is PageKind.STORM:
            who, url = "many accounts are posting much the same words", f"{settings.base_url}/"
        return rule(name, title, sql, routing(contacts.of(kind) if kind else NOBODY, repeat)) | {
            "labels": {"severity": "critical" if kind in URGENT else "warning"},
            "annotations": {
                "summary": f"{title}: {who}",
                "description": advice,
                "runbook_url": url,
            },
        }

    def urgent(kind: PageKind, waiting: str, advice: str) -> Json:
        rows = f"grafana_waiting WHERE kind = '{waiting}'"
        return case(kind.value, RULE_TITLES[kind], kind, rows, advice)

    minutes = settings.escalate_after_minutes
    interval = f"{max(round(minutes * 6), 1) * 10}s"
    untaken = f"Nobody took this crisis within {minutes:g} minutes of its page. Take the case."
    return [
        urgent(PageKind.CRISIS, "crisis", "Someone may be in danger now. Take the case."),
        urgent(PageKind.ESCALATION, "crisis", untaken) | {"for": interval},
        urgent(PageKind.STORM, "storm", "Work the queue. A crisis in other words still pages."),
        case(
            "high-risk",
            "High risk",
            PageKind.HIGH_RISK,
            f"grafana_waiting WHERE kind = 'high_risk' AND {in_working_hours(settings)}",
            "Several symptoms of depression have lasted. Take the case today.",
        ),
        case(
            "review",
            "Review",
            None,
            "(SELECT *, kind AS alert FROM grafana_cases) WHERE kind = 'review' AND state = 'new'",
            "A post, a check-in or a report needs a look today.",
        ),
    ]


def _outage_rules(settings: PagingSettings, contacts: Contacts) -> list[Json]:
    def outage(name: str, title: str, advice: str, sql: str, contact: Contact) -> Json:
        next_step = "" if "`fortnight" in advice else " Run `fortnight doctor`."
        return rule(name, title, sql, routing(contact, "12h")) | {
            "for": "1m",
            "labels": {"severity": "error"},
            "annotations": {
                "summary": f"Fortnight outage: {title.lower()}",
                "description": f"{advice} A crisis could be missed.{next_step}",
                "runbook_url": settings.base_url,
            },
        }

    team, rules = contacts.of(PageKind.OUTAGE), []
    for kind, title in _OUTAGE_TITLES.items():
        present = f"has(outages, '{kind}')"
        # A quiet night must not wake on-call, who stand in for a team with no address.
        if kind is Outage.FEED_SILENT and not settings.page_team:
            present += f" AND {in_working_hours(settings)}"
        sql = f"SELECT toUInt8({present}) AS present FROM grafana_health"
        contact = contacts.anyone() if kind is Outage.SERVER_DOWN else team
        rules.append(outage(kind.replace("_", "-"), title, describe(kind), sql, contact))
    blind = outage(
        "blind",
        "Grafana cannot read the cases",
        "ClickHouse is down, or refuses Grafana's queries.",
        """SELECT toUInt8(count() + (SELECT length(outages) FROM grafana_health) < 0) AS failed
        FROM grafana_waiting WHERE alert != ''""",
        team,
    )
    return [*rules, blind | {"execErrState": "Alerting", "noDataState": "Alerting"}]


def in_working_hours(hours: WorkingHours) -> str:
    """A condition in SQL. A mute timing would also swallow the message that an alert has ended,
    and leave its incident open."""
    now = f"toTimeZone(now(), '{hours.timezone.key}')"
    starts = [day * DAY_MINUTES + start for day, start, _ in hours.working_spans()]
    ends = [day * DAY_MINUTES + end for day, _, end in hours.working_spans()]
    minute = f"toDayOfWeek({now}, 1) * {DAY_MINUTES} + toHour({now}) * 60 + toMinute({now})"
    return f"arrayExists((start, stop) -> {minute} BETWEEN start AND stop - 1, {starts}, {ends})"


def rule(name: str, title: str, sql: str, route: Json) -> Json:
    """Fires for each row whose one number is above 0. The other columns tell the rows apart."""
    return {
        "uid": f"fortnight-{name}",
        "title": title,
        "condition": "B",
        "for": "0s",
        "noDataState": "OK",
        "execErrState": "KeepLast",
        "data": [
            {
                "refId": "A",
                "datasourceUid": DATA_SOURCE_UID,
                "relativeTimeRange": {"from": 600, "to": 0},
                "model": Sql(sql).to_json(),
            },
            {
                "refId": "B",
                "datasourceUid": "__expr__",
                "relativeTimeRange": {"from": 0, "to": 0},
                "model": {"refId": "B", "type": "math", "expression": "$A > 0"},
            },
        ],
        "notification_settings": route,
    }


def routing(contact: Contact, repeat: str) -> Json:
    """On the rule itself, so that Grafana's own tree of policies is left alone."""
    return {
        "receiver": contact.name,
        "group_by": ["grafana_folder", "alertname", "member", "alert"],
        "group_wait": "0s",
        # A page that an address refused is tried again only after this.
        "group_interval": "10s",
        "repeat_interval": repeat,
    } | ({"mute_time_intervals": [ALWAYS]} if contact == NOBODY else {})
