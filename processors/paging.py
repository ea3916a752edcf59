"""When an alert pages. The pager, Grafana, the queue and `trial` all follow this one function."""

from collections.abc import Container, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from types import MappingProxyType

from msgspec.structs import replace

from fortnight.processors.ownership import Ownership, ownership_of
from fortnight.schemas.cases import CaseRecord, Decision, Ground, OpenAlert, Verdict
from fortnight.schemas.rows import AlertKind

TIME_TO_ACKNOWLEDGE = timedelta(minutes=2)
REMINDERS_APART = timedelta(minutes=15)
STORM_WINDOW = timedelta(minutes=10)


def decide(
    record: CaseRecord,
    now: datetime,
    absent: Container[str] = (),
    storm: Mapping[str, str] = MappingProxyType({}),
) -> list[Decision]:
    """The decision on each of a case's alerts, in their order.

    | A crisis arrives, and                              | Then                                 |
    | no crisis of the member's is open                  | it pages at once                     |
    | an earlier page is still untaken                   | it shares that page                  |
    | the case is snoozed, unopened or without an owner  | it pages at once                     |
    | the case is taken, and this is its first attempt   | it pages at once                     |
    | the case is taken                                  | it waits 2 minutes for the owner     |

    A crisis that shares or waits is decided again each time, until it pages or is acknowledged.
    So one that shared a page is not lost when someone takes that page without having seen it.

    `storm` gives the alerts newly found to be part of a storm, each with its group's key. Such a
    crisis is left to the storm's one page, unless it has already paged, or its member has a case
    that the storm does not explain.
    """
    ownership = ownership_of(record, absent)
    stored = {decision.alert: decision for decision in record.decisions}
    decisions: dict[str, Decision] = {}
    apart: list[OpenAlert] = []
    for alert in record.alerts:
        decision = stored.get(alert.id) or Decision(record.member, alert.id, Verdict.QUIET, now)
        if alert.id in storm:
            decision = replace(decision, group=storm[alert.id])
        if not (decision.group or decision.verdict is Verdict.STORM):
            apart.append(alert)
        decisions[alert.id] = decision
    waiting = [alert for alert in record.alerts if not alert.acknowledged]
    crises = [alert for alert in waiting if alert.kind is AlertKind.CRISIS]
    if crises and not _has_own_case(apart, crises[-1]):
        for alert in crises:
            if decisions[alert.id].verdict is not Verdict.PAGE:
                decisions[alert.id] = replace(decisions[alert.id], verdict=Verdict.STORM, page="")
    elif crises:
        decisions |= {d.alert: d for d in _crises(crises, record, decisions, ownership, now)}
    high_risk = [alert for alert in waiting if alert.kind is AlertKind.HIGH_RISK]
    if high_risk and _high_risk_is_news(record, decisions):
        first = high_risk[0].id
        decisions[first] = replace(decisions[first], verdict=Verdict.PAGE, at=now)
    return list(decisions.values())


def _has_own_case(apart: list[OpenAlert], latest: OpenAlert) -> bool:
    """Of the alerts `apart` from any storm, a lesser one counts only if it came well before the
    latest crisis, since a raider's posts may have raised it too."""
    before = latest.stored_at - STORM_WINDOW
    return any(alert.kind is AlertKind.CRISIS or alert.stored_at < before for alert in apart)


def _crises(
    crises: list[OpenAlert],
    record: CaseRecord,
    decisions: Mapping[str, Decision],
    ownership: Ownership,
    now: datetime,
) -> Iterator[Decision]:
    """One of the unacknowledged crises pages or waits, and the others share its page."""
    own = [decisions[alert.id] for alert in crises]
    lead = next((decision for decision in own if decision.verdict is Verdict.PAGE), None)
    if not lead:
        attended = [a for a in record.alerts if a.kind is AlertKind.CRISIS and a.acknowledged]
        attempt = next((alert for alert in crises if alert.attempt), None)
        snooze_ends = ownership.snooze_ends
        # A member's own crisis, and their fear for someone else, are two different people's.
        if {a.about_someone_else for a in crises} - {a.about_someone_else for a in attended}:
            lead = _pages(own[0], Ground.NEW, now)
        elif (
            not ownership.since
            or ownership.unopened
            or (snooze_ends and any(alert.stored_at < snooze_ends for alert in crises))
        ):
            lead = _pages(own[0], Ground.UNATTENDED, now)
        elif attempt and not any(alert.attempt for alert in attended):
            lead = _pages(decisions[attempt.id], Ground.ATTEMPT, now)
        else:
            lead = next((decision for decision in own if decision.verdict is Verdict.WAIT), None)
            # A longer wait than the rule allows was set by a clock that has since been put back.
            if not lead or lead.at > now + REMINDERS_APART:
                shown_from = max(min(alert.stored_at for alert in crises), ownership.since)
                lead = _waits(own[0], min(shown_from, now), decisions.values(), now)
            if lead.at <= now:
                lead = _pages(lead, Ground.UNACKNOWLEDGED, now)
    yield lead
    for decision in own:
        if decision.alert != lead.alert:
            yield replace(decision, verdict=Verdict.SHARE, page=lead.alert)


def _pages(decision: Decision, ground: Ground, now: datetime) -> Decision:
    return replace(decision, verdict=Verdict.PAGE, ground=ground, at=now, page="")


def _waits(
    decision: Decision, since: datetime, decisions: Iterable[Decision], now: datetime
) -> Decision:
    reminders = [
        earlier.at + REMINDERS_APART
        for earlier in decisions
        if (earlier.verdict, earlier.ground) == (Verdict.PAGE, Ground.UNACKNOWLEDGED)
        and earlier.at <= now
    ]
    until = max([since + TIME_TO_ACKNOWLEDGE, *reminders])
    return replace(decision, verdict=Verdict.WAIT, ground=Ground.UNACKNOWLEDGED, at=until, page="")


def _high_risk_is_news(record: CaseRecord, decisions: Mapping[str, Decision]) -> bool:
    """It pages once in a case, and not at all in one that holds a crisis."""
    return not any(
        alert.kind is AlertKind.CRISIS
        or (
            alert.kind is AlertKind.HIGH_RISK
            and (alert.acknowledged or decisions[alert.id].verdict is Verdict.PAGE)
        )
        for alert in record.alerts
    )
