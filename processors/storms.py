"""Tells the crises of a raid from those that must still page.

A post is the raid's if it has the words of other recent posts, and strays from them no further
than other raiders do. So a raid with three random words at the end hides no post that begins
otherwise, leaves some of the raid's words out, or goes on for longer.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from heapq import nsmallest

from fortnight.processors.paging import STORM_WINDOW
from fortnight.processors.raid_wording import (
    Split,
    Wording,
    Words,
    is_mistyped_in,
    repeated_by,
    words_of,
)
from fortnight.schemas.cases import AlertWords, OpenAlert

# A storm is this many copies of other members' posts within the window.
STORM_COPIES = 6
_REMEMBERED_POSTS, _REMEMBERED_ODDITIES = 200, 30
# A post with more words than this that are not the raid's always pages.
_MOST_OWN_WORDS = 20
# A way of differing is the raiders' own once so many others have differed in it.
_PRECEDENTS, _PRECEDENTS_FOR_A_REGULAR = 2, 5
# How much further than those others a post may stray, and the least share of posts that is a raid.
_LEEWAY, _RAIDS_SHARE = 1.5, 0.4
_MEANS = re.compile(
    r"\b(?:with|my|the|an?|some|these) (pills|tablets|meds|rope|noose|gun|knife|blade|razor|bridge"
    r"|roof|tracks|bleach|insulin)\b|\b(hang|shoot|drown|poison|cut|stab)(?:t?ing)? myself\b"
)


@dataclass(eq=False)
class _Post:
    """`marks` set it apart whatever its wording: a means that it names, or being an attempt.

    `changed` counts the raid's words by which it differs from the posts most like it, and it
    `is_near` if an earlier one has most of them. `repeats` counts the earlier posts that are the
    same but for typos, and twice if they are in the storm.
    """

    alert: OpenAlert
    words: Words
    marks: set[str]
    by_regular: bool
    split: Split
    changed: int = 0
    is_near: bool = False
    repeats: int = 0
    in_storm: bool = False

    @property
    def own_words(self) -> int:
        return self.split.before + self.split.after

    @property
    def strays(self) -> tuple[int, int, int]:
        return self.changed, self.split.before, self.split.after

    @property
    def is_copy(self) -> bool:
        return self.is_near or self.repeats > 0

    @property
    def is_close_copy(self) -> bool:
        return self.repeats > 0 or 5 * self.changed <= len(self.split.shared)

    @property
    def may_be_a_copy(self) -> bool:
        """The fewer of the raid's words it has, the likelier they are a stock phrase."""
        shared = len(self.split.shared)
        return shared > 0 and self.own_words <= min(_MOST_OWN_WORDS, shared * shared)

    def compare(self, earlier: list["_Post"], later: Iterable["_Post"] = ()) -> None:
        text = " ".join(self.words)
        has = cache(lambda word: is_mistyped_in(text, word))

        def distance(other: _Post) -> int:
            ours, theirs = self.split.shared, other.split.shared
            return len(ours - theirs) + sum(not has(word) for word in theirs - ours)

        self.is_near = False
        if self.may_be_a_copy and earlier:
            self.changed = max(nsmallest(_PRECEDENTS, map(distance, [*earlier, *later])))
            self.is_near = 2 * min(map(distance, earlier)) <= len(self.split.shared)


class Storm:
    """Takes the alerts of one kind, in the order in which they were stored.

    The member who first used a wording is never part of its group: copying a real member's post
    must not be a way to bury it. Nor is a member whose copy stands out from the rest.
    """

    def __init__(self) -> None:
        self._recent: list[_Post] = []
        self._wording = Wording([])
        self._group = ""

    def add(self, alert: OpenAlert, said: AlertWords, group: str = "") -> dict[str, str]:
        """Gives the alerts that are now part of the storm, earlier ones among them, each with its
        group's key. `group` is one that this alert was given before a restart."""
        marks = {noun or verb for noun, verb in _MEANS.findall(said.text.lower())}
        marks |= {alert.cause, *["attempt"] * alert.attempt}
        words = words_of(said.text)
        post = _Post(alert, words, marks, said.by_regular, self._wording.split(words))
        self._group = group or self._group
        self._forget_before(post)
        repeated = repeated_by(words, [other.words for other in self._recent])
        post.repeats = sum(1 + self._recent[place].in_storm for place in repeated)
        post.compare([other for other in self._recent if other.may_be_a_copy])
        self._recent.append(post)
        had_begun = any(other.in_storm for other in self._recent)
        if had_begun and self._belongs(post):
            return self._join([post])
        # Learning the wording again is the costly step, so it waits until a post would page.
        if not self._echoes_others(post):
            return {}
        self._learn()
        if had_begun:
            return self._join(filter(self._belongs, [post]))
        if sum(other.is_copy for other in self._recent) < STORM_COPIES:
            return {}
        return self._join(filter(self._belongs, self._recent))

    def _forget_before(self, post: _Post) -> None:
        """One post a member is kept. Copies that paged stay longer, or their like would again."""
        since = post.alert.stored_at - STORM_WINDOW
        others = [other for other in self._recent if other.alert.member != post.alert.member]
        kept = [other for other in others[-_REMEMBERED_POSTS:] if other.alert.stored_at > since]
        odd = [other for other in others[: -len(kept)] if other.is_copy and not other.in_storm]
        is_on = any(other.in_storm for other in kept)
        self._recent = (odd[-_REMEMBERED_ODDITIES:] if is_on else []) + kept

    def _echoes_others(self, post: _Post) -> bool:
        """A quick test that every copy passes."""
        words = set(post.words)
        unshared = nsmallest(2, (len(words.difference(p.words)) for p in self._recent[:-1]))
        return bool(unshared) and unshared[-1] <= max(_MOST_OWN_WORDS, len(words) // 2)

    def _learn(self) -> None:
        self._wording = Wording([post.words for post in self._recent])
        for post in self._recent:
            post.split = self._wording.split(post.words)
            post.is_near = False
        alike = [post for post in self._recent if post.may_be_a_copy]
        for place, post in enumerate(alike):
            post.compare(alike[:place], alike[place + 1 :])

    def _belongs(self, post: _Post) -> bool:
        if not post.is_copy:
            return False
        copies = [other for other in self._recent if other.is_copy and other is not post]
        regulars = sum(other.by_regular for other in copies)
        if post.by_regular and regulars < _PRECEDENTS_FOR_A_REGULAR:
            return False
        if any(sum(mark in other.marks for other in copies) < _PRECEDENTS for mark in post.marks):
            return False
        if post.repeats >= _PRECEDENTS:
            return True
        # Where most write in their own words, a stock phrase makes nobody a raider.
        close = sum(other.is_close_copy for other in copies)
        if not post.is_near or (post.own_words and close < _RAIDS_SHARE * len(self._recent)):
            return False
        precedents = [other.strays for other in copies if other.is_near and not other.repeats]
        return all(
            sum(theirs[way] * _LEEWAY >= distance for theirs in precedents) >= _PRECEDENTS
            for way, distance in enumerate(post.strays)
            if distance
        )

    def _join(self, posts: Iterable[_Post]) -> dict[str, str]:
        joined = {}
        for post in posts:
            self._group = self._group or post.alert.id
            post.in_storm, joined[post.alert.id] = True, self._group
        return joined
