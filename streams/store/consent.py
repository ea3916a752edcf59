"""Who may be processed: the erased, opt-out and opt-in lists."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain

from msgspec.structs import replace

from fortnight.processors.arrivals import Arrival
from fortnight.processors.memory import NOBODY
from fortnight.processors.pseudonyms import Pseudonyms, loosely
from fortnight.schemas.events import WITHHELD
from fortnight.schemas.rows import Consent, ConsentRow
from fortnight.streams.store.checkpoints import literals
from fortnight.streams.store.purging import purge_members
from fortnight.streams.store.store import Store

Names = tuple[str | None, str | None]  # An author id and a handle.

NOT_OPTED_IN = "not opted in"
_ERASED = "erased member"
# Every batch asks this, and going through the view would double its cost.
_ENTRIES = "SELECT member, consent FROM consent FINAL"


class ConsentLists:
    """Read afresh for each batch, so that a change reaches a running worker at once."""

    def __init__(self, store: Store, pseudonyms: Pseudonyms, opt_in_only: bool) -> None:
        self._pseudonyms = pseudonyms
        self._store = store
        self._opt_in_only = opt_in_only

    def record(self, members: Iterable[str], consent: Consent) -> None:
        self._store.insert([ConsentRow(member, consent) for member in members])

    def look_up(self, members: Iterable[str]) -> dict[str, Consent]:
        """The entries of those `members` who have one."""
        members = set(members) - {NOBODY}
        if not members:
            return {}
        sql = f"{_ENTRIES} WHERE member IN {literals(members)}"
        return {row.member: row.consent for row in self._store.select(ConsentRow, sql)}

    def purge_erased(self, members: Iterable[str]) -> None:
        """Call it after storing these members' rows: an erasure may have run meanwhile."""
        entries = self.look_up(members)
        purge_members(self._store, [m for m, entry in entries.items() if entry is Consent.ERASED])

    def alias(self, name: str) -> str:
        """The key under which a list names someone by author id or handle, in any letter case."""
        return self._pseudonyms.alias(name)

    def former_name(self, name: str) -> str:
        """The key that keeps an erased member out of reports that name them. It stops no post,
        since someone else may take the name."""
        return self._pseudonyms.key("former name", loosely(name))

    def refused_names(self, names: Iterable[str]) -> set[str]:
        """Those that someone has opted out under, or went by when they were erased."""
        keys = {key: name for name in names for key in (self.alias(name), self.former_name(name))}
        refused = Consent.ERASED, Consent.OPTED_OUT
        return {keys[key] for key, entry in self.look_up(keys).items() if entry in refused}

    def admit(self, arrivals: list[Arrival], skipped: Counter[str]) -> list[Arrival]:
        """Those that may be processed, with no link left to a member who may not."""
        events = [arrival.event for arrival in arrivals]
        people = {(event.author, event.handle) for event in events}
        people |= {(event.reply_to_author, None) for event in events}
        people |= {(event.reporter, None) for event in events if event.reporter}
        refusals = self.refusals(people)
        if not refusals:
            return arrivals
        admitted = []
        for arrival in arrivals:
            event = arrival.event
            reason = refusals.get((event.author, event.handle))
            if event.kind == "report" and (own := refusals.get((event.reporter, None))):
                if own == NOT_OPTED_IN:
                    # The member asked to be looked after, so the report stands without them.
                    event = replace(event, reporter=None, text=None)
                else:
                    reason = reason or own
            # What was stored before a member opted out must still follow their deletions.
            if reason and (event.kind != "deletion" or reason == _ERASED):
                skipped[reason] += 1
                continue
            if (event.reply_to_author, None) in refusals:
                event = replace(event, reply_to_author=WITHHELD)
            admitted.append(arrival._replace(event=event))
        return admitted

    def refusals(self, people: set[Names]) -> dict[Names, str]:
        keys = {
            (author, handle): [
                self._pseudonyms.member(author),
                *map(self.alias, {author, handle or author}),
            ]
            for author, handle in people
            if author
        }
        entries = self.look_up(chain.from_iterable(keys.values()))
        refusals: dict[Names, str] = {}
        for names, own_keys in keys.items():
            listed = {entries.get(key) for key in own_keys}
            if Consent.ERASED in listed:
                refusals[names] = _ERASED
            elif Consent.OPTED_OUT in listed:
                refusals[names] = "opted out"
            elif self._opt_in_only and Consent.OPTED_IN not in listed:
                refusals[names] = NOT_OPTED_IN
        return refusals


def consent_changes(store: Store, seconds: int | None) -> dict[str, Consent]:
    """The entries that were stored in the last `seconds`, or all of them."""
    sql = _ENTRIES
    if seconds is not None:
        sql += f" WHERE stored_at > now() - {seconds}"
    return {row.member: row.consent for row in store.select(ConsentRow, sql)}
