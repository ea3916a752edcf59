"""Outages, so that one never looks like calm. The `health` view decides what counts as one."""

from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from fortnight.streams.store.engine import DAMAGE_REPORT
from fortnight.streams.store.health import Health, LimitsRow, Outage, read_health
from fortnight.streams.store.store import Store


class HealthSettings(BaseModel):
    feed_silent_minutes: int = Field(default=120, ge=1, le=7 * 24 * 60)
    lag_limit: int = Field(default=10_000, ge=1)
    dead_letter_limit: int = Field(default=50, ge=1, le=10**9)
    timezone: ZoneInfo = ZoneInfo("UTC")


def describe(outage: Outage, health: Health | None = None) -> str:
    """Without `health`, as for Grafana's rules, the sentence has no figures."""
    minutes, lag, rejected = "many", "many", "Many"
    if health:
        minutes, lag = str(health.feed_silent_minutes), f"{health.lag:,}"
        rejected = f"{health.dead_letters:,}"
    return {
        Outage.SERVER_DOWN: "The server is not running, so nobody can take a case.",
        Outage.WORKER_DOWN: "No worker is running, so new posts are not being read.",
        Outage.FEED_SILENT: f"No post has arrived for {minutes} minutes.",
        Outage.SOURCE_FAILING: "A live source cannot be read; `fortnight doctor` says why.",
        Outage.LAG: f"The workers are {lag} posts behind, so alerts are late.",
        Outage.DEAD_LETTERS: f"{rejected} records were rejected in 15 minutes.",
        Outage.PAGES_FAILING: "A page cannot be delivered; `fortnight doctor` says to where.",
        Outage.GRAFANA_DOWN: "Grafana is not running, so it pages no one. Watch this queue.",
        Outage.STORM: "A storm of crises is waiting. The queue groups the near-identical ones.",
        Outage.STORAGE_DAMAGED: DAMAGE_REPORT,
    }[outage]


def record_limits(store: Store, limits: HealthSettings) -> None:
    store.insert(
        [LimitsRow(**limits.model_dump(mode="json", include=set(HealthSettings.model_fields)))]
    )


def outages(store: Store) -> dict[Outage, str]:
    """As the running server sees them, each with a sentence. Empty when all is well."""
    health = read_health(store)
    # The caller is alive, so a missing heartbeat means that it has only just started.
    starting = {Outage.SERVER_DOWN, Outage.WORKER_DOWN}
    ignored = starting if Outage.SERVER_DOWN in health.outages else set()
    return {outage: describe(outage, health) for outage in health.outages if outage not in ignored}


def problems(store: Store) -> list[str]:
    return list(outages(store).values())
