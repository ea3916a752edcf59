"""The loop that turns open alerts into pages."""

import logging
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from threading import Event, Thread

from fortnight.casework.monitoring.health import outages
from fortnight.casework.paging.case_pages import CasePages
from fortnight.casework.paging.decisions import Decisions
from fortnight.casework.paging.directory import Directory
from fortnight.casework.paging.lane import Clock
from fortnight.casework.paging.lease import Lease
from fortnight.casework.paging.notices import Notices
from fortnight.casework.paging.outages import STORE_DOWN, Outages
from fortnight.casework.paging.outbox import Outbox
from fortnight.casework.paging.settings import PagingSettings
from fortnight.schemas.errors import FortnightError
from fortnight.schemas.pages import PageKind
from fortnight.streams.kafka.settings import KafkaSettings
from fortnight.streams.runtime.installation import Installation

logger = logging.getLogger(__name__)

# The pager polls often for alerts that other processes store. Where this process stores them all,
# each one wakes it, and it polls rarely.
POLL_SECONDS = 0.25
IDLE_POLL_SECONDS = 5
HEALTH_INTERVAL = timedelta(seconds=30)
_PAUSE_SECONDS = 0.15
_RETRY_SECONDS = 1
_LAST_PASS_SECONDS = 8

# These go out even while the store is down. Other pages are stored first, so that a restart does
# not send them again under a new key.
_SENT_WITHOUT_THE_STORE = frozenset({PageKind.OUTAGE, PageKind.ESCALATION})

_now = partial(datetime.now, UTC)


class Pager:
    """Raises `FortnightError` at once for a bad address. After that, no failure stops it."""

    def __init__(
        self,
        installation: Installation,
        settings: PagingSettings,
        kafka: KafkaSettings | None = None,
        clock: Clock = _now,
    ) -> None:
        self._installation, self._clock, self._wake = installation, clock, Event()
        directory = Directory(settings, installation.pseudonyms, kafka)
        if directory.is_empty:
            logger.warning(
                "Nobody will be paged: set FORTNIGHT_PAGE_ON_CALL. "
                "Until then each crisis is logged here and waits in the console."
            )
        self._lease = Lease(installation, settings, directory.server_pages)
        self._outbox = Outbox(installation.store, directory, settings, clock, self._wake.set)
        self._pages = CasePages(self._outbox, settings, installation.pseudonyms)
        self._notices = Notices(installation, self._outbox, settings)
        self._outages = Outages(self._outbox, installation.pseudonyms, settings)
        self._decisions: Decisions | None = None
        self._last_round = self._health_checked_at = datetime.min.replace(tzinfo=UTC)
        self._failure = ""
        self._cases_changed = False

    def leads(self) -> bool:
        """Whether this is the one server that sends."""
        return self._lease.held

    def run(self, stop: Event) -> None:
        def wake_on_stop() -> None:
            stop.wait()
            self._wake.set()

        Thread(target=wake_on_stop, daemon=True).start()
        self._installation.store.on_insert(("alerts", "actions", "accounts"), self._wake.set)
        while not stop.is_set():
            self.step()
            if self._failure:
                stop.wait(_RETRY_SECONDS)
            else:
                # Under load, this lets the alerts of several batches share one round's queries.
                stop.wait(_PAUSE_SECONDS)
                self._wake.wait(max(self._seconds_to_wait() - _PAUSE_SECONDS, 0))
            self._wake.clear()
        # A command that has just stored a crisis must not leave before it is paged.
        deadline = time.monotonic() + _LAST_PASS_SECONDS
        self.flush(_LAST_PASS_SECONDS)
        while self._outbox.urgent_jobs and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            self.step()
        self.close()

    def step(self) -> None:
        """One round, which waits for the store but for no receiver."""
        self._outbox.collect()
        try:
            self._follow(self._clock())
        except Exception as error:
            known = isinstance(error, FortnightError)
            failure = str(error) if known else f"Paging raised {type(error).__name__}."
            if failure != self._failure:
                logger.error("Pages are held up. %s", failure, exc_info=not known)
            self._failure = failure
            if self._lease.held:
                self._carry_on_without_store(self._clock())
        else:
            self._failure = ""

    def flush(self, seconds: float = 10) -> None:
        """Run rounds until all that is due has been tried and recorded, or the time is up."""
        deadline = time.monotonic() + seconds
        while True:
            self.step()
            idle = self._outbox.wait_until_idle(deadline - time.monotonic())
            if not idle or not self._outbox.has_attempts or time.monotonic() > deadline:
                return

    def close(self) -> None:
        with suppress(FortnightError):
            self._outbox.close()
            self._lease.release()

    def _seconds_to_wait(self) -> float:
        installation = self._installation
        stores_alerts = installation.holds_folder and not installation.settings.kafka_brokers
        # Alerts come in bursts, so a round that found some is followed sooner.
        poll = _PAUSE_SECONDS if self._cases_changed else POLL_SECONDS
        seconds: float = IDLE_POLL_SECONDS if stores_alerts else poll
        if self._decisions:
            for at in (self._decisions.book.next_change, self._pages.escalations.next_check):
                seconds = min(seconds, (at - self._clock()).total_seconds()) if at else seconds
        return max(seconds, 0)

    def _follow(self, now: datetime) -> None:
        clock_put_back, self._last_round = now < self._last_round, now
        if self._lease.renew() or not self._lease.held or clock_put_back:
            self._decisions = None
        if not self._lease.held:
            self._outbox.stand_by()
            self._outbox.save()
            return
        decisions = self._decisions or self._resume(now)
        self._follow_cases(decisions, set(), now)
        self._pages.escalations.check(now)
        # Pages go first, so that storing the rest does not delay them.
        self._send()
        decisions.save()
        self._notices.send(decisions.book, now)
        if abs(now - self._health_checked_at) >= HEALTH_INTERVAL:
            found = outages(self._installation.store).items()
            self._outages.note({name.replace("_", " "): text for name, text in found}, now)
            self._health_checked_at = now
        self._send()

    def _resume(self, now: datetime) -> Decisions:
        """Take over from the last server that paged, or from this one before it restarted."""
        self._notices.own_receivers()
        self._outbox.load()
        decisions = Decisions(self._installation)
        self._pages.escalations.resume(now)
        members = {page.member for page in self._outbox.pages.values() if page.member}
        self._follow_cases(decisions, members, now)
        self._pages.readdress(now)
        self._decisions = decisions
        return decisions

    def _follow_cases(self, decisions: Decisions, also: set[str], now: datetime) -> None:
        changed = decisions.update(now, also)
        self._cases_changed = bool(changed)
        self._pages.follow(decisions, changed, now)
        self._notices.note_changes(changed)

    def _send(self) -> None:
        self._outbox.save()
        self._outbox.dispatch()

    def _carry_on_without_store(self, now: datetime) -> None:
        self._pages.escalations.check(now)
        self._outages.note({STORE_DOWN: "The server cannot read or store alerts."}, now)
        self._outbox.dispatch(unsaved_too=_SENT_WITHOUT_THE_STORE)
