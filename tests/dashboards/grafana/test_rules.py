"""Where the rules go. `tests/casework/paging/test_contract.py` has which alerts fire them."""

from datetime import datetime, timedelta

import pytest

from fortnight.casework.paging.directory import GRAFANA_OUTAGES
from fortnight.casework.paging.outages import STORE_DOWN
from fortnight.dashboards.grafana.contacts import ALWAYS, NOBODY, Contacts
from fortnight.dashboards.grafana.rules import in_working_hours, rule_groups
from fortnight.dashboards.grafana.settings import GrafanaSettings
from fortnight.schemas.errors import FortnightError
from fortnight.schemas.pages import PageKind
from fortnight.streams.store.health import read_health

PAGERDUTY = "pagerduty://" + "k" * 32
SLACK = "https://hooks.slack.com/services/T0/B0/x"


def rules(**settings):
    groups = rule_groups(GrafanaSettings(**settings))
    return {rule["uid"].removeprefix("fortnight-"): rule for g in groups for rule in g.rules}


def destinations(**settings):
    routes = {name: rule["notification_settings"] for name, rule in rules(**settings).items()}
    return {name: (r["receiver"], *r.get("mute_time_intervals", ())) for name, r in routes.items()}


def test_each_case_rule_runs_as_grafanas_user_and_always_gives_a_row(grafana):
    assert grafana.firing("fortnight-review")
    for name in ("crisis", "escalation", "storm", "high-risk", "review"):
        _, rows = grafana.query(grafana.rules[f"fortnight-{name}"]["data"][0]["model"])
        assert ["none", "idle", 0] in rows


def test_escalation_waits_an_interval_and_repeats_at_each():
    crisis, escalation = rules()["crisis"], rules()["escalation"]
    assert escalation["data"] == crisis["data"]
    assert (crisis["for"], escalation["for"]) == ("0s", "900s")
    assert escalation["notification_settings"]["repeat_interval"] == "900s"
    assert crisis["notification_settings"]["group_interval"] == "10s"


def test_the_server_knows_which_outages_grafana_tells_of():
    outages = {rule for rule, body in rules().items() if body["labels"]["severity"] == "error"}
    known = {"blind" if name == STORE_DOWN else name.replace(" ", "-") for name in GRAFANA_OUTAGES}
    assert outages == known


def test_an_outage_is_worded_as_the_server_words_it_and_names_one_next_step():
    lag, damage = (rules()[n]["annotations"]["description"] for n in ("lag", "storage-damaged"))
    assert lag.startswith("The workers are many posts behind") and "fortnight doctor" in lag
    assert "fortnight repair" in damage and "fortnight doctor" not in damage


def test_outage_rules_follow_the_health_view(grafana, demo):
    outages = {rule for rule, body in rules().items() if body["labels"]["severity"] == "error"}
    firing = {rule for rule in outages if grafana.firing(f"fortnight-{rule}")}
    assert "server-down" in firing
    assert firing == {outage.replace("_", "-") for outage in read_health(demo.store).outages}


def test_a_query_error_is_an_outage_and_changes_no_case():
    on_error = {name: rule["execErrState"] for name, rule in rules().items()}
    assert on_error.pop("blind") == "Alerting"
    assert set(on_error.values()) == {"KeepLast"}
    assert rules()["crisis"]["noDataState"] == "OK"


def test_each_rule_goes_to_its_audience():
    went = destinations(page_route="grafana", page_on_call=PAGERDUTY, page_team=SLACK)
    assert went["crisis"] == went["escalation"] == went["storm"] == ("Fortnight: on-call",)
    assert went["high-risk"] == ("Fortnight: team",)
    assert went["feed-silent"] == went["blind"] == ("Fortnight: team",)
    assert went["review"] == (NOBODY.name, ALWAYS)


def test_a_quiet_night_does_not_wake_on_call():
    built = rules(page_route="grafana", page_on_call=PAGERDUTY)
    waits = {name for name, rule in built.items() if "toHour" in rule["data"][0]["model"]["rawSql"]}
    assert waits == {"feed-silent", "high-risk"}


def test_with_no_address_every_rule_is_muted():
    assert set(destinations(page_route="grafana").values()) == {(NOBODY.name, ALWAYS)}


def test_where_the_server_pages_grafana_tells_only_of_its_death():
    went = destinations(page_on_call=f"mailtos://a:b@mail.example {PAGERDUTY}")
    assert went.pop("server-down") == ("Fortnight: on-call",)
    assert set(went.values()) == {(NOBODY.name, ALWAYS)}


@pytest.mark.parametrize(
    ("address", "kind"),
    [
        (PAGERDUTY, "pagerduty"),
        (SLACK, "slack"),
        ("slack://T0/B0/x", "slack"),
        ("https://discord.com/api/webhooks/1/x", "discord"),
        ("https://ptb.discord.com/api/webhooks/1/x?thread_id=7", "discord"),
        ("https://chat.googleapis.com/v1/spaces/a/messages?key=b&token=c", "googlechat"),
        ("https://pager.example/hook", "webhook"),
    ],
)
def test_addresses_become_contact_points(address, kind):
    settings = GrafanaSettings(page_team=address, page_webhook_secret="a long secret")
    assert [r["type"] for r in Contacts(settings).anyone().receivers] == [kind]


def test_an_ended_alert_does_not_ask_for_the_case_to_be_taken():
    settings = GrafanaSettings(page_team="https://discord.com/api/webhooks/1/x")
    [receiver] = Contacts(settings).anyone().receivers
    ended, _, firing = receiver["settings"]["message"].partition("{{ else }}")
    assert '"resolved"' in ended and ".description" not in ended and ".description" in firing


def test_an_address_that_grafana_cannot_use_is_left_to_the_server():
    address = "mailtos://user:password@mail.example?to=a@example.org"
    settings = GrafanaSettings(page_route="grafana", page_on_call=address, page_team=SLACK)
    assert Contacts(settings).of(PageKind.CRISIS) == NOBODY


@pytest.mark.parametrize("address", ["nonesuch://hunter2", "http://[hunter2"])
def test_a_bad_address_is_refused_and_not_repeated(address):
    with pytest.raises(FortnightError, match="PAGE_ON_CALL: address 1") as error:
        rules(page_route="grafana", page_on_call=address, page_webhook_secret="a long secret")
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("days", "hours"),
    [("mon-fri", "09:00-17:00"), ("fri-sun", "22:00-06:00"), ("mon-sun", "00:00-24:00")],
)
def test_high_risk_fires_exactly_when_the_servers_pager_would_send_it(demo, days, hours):
    settings = GrafanaSettings(working_days=days, working_hours=hours, timezone="Asia/Tokyo")
    monday = datetime(2026, 6, 1, tzinfo=settings.timezone)
    moments = [monday + timedelta(minutes=30 * step) for step in range(7 * 48)]
    now = f"toDateTime({monday.timestamp():.0f} + 1800 * number)"
    condition = in_working_hours(settings).replace("now()", now)
    fires = demo.store.column(f"SELECT {condition} FROM numbers({len(moments)})")
    assert fires == [settings.next_working_moment(moment) == moment for moment in moments]
