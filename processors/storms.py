"""Tells the crises of a raid from those that must still page.

A post is the raid's if it has the words of other recent posts, and strays from them no further
than other raiders do. So a raid with three random words at the end hides no post that begins
otherwise, leaves some of the raid's words out, or goes on for longer. Real members put prose of
their own around a stock phrase, so a post that does is no evidence of what raiders do.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from heapq import nlargest, nsmallest
from operator import le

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
_COMPARED_POSTS, _COMPARED_WORDS = 10, 400
# A post with more words than this that are not the raid's always pages.
_MOST_OWN_WORDS = 20
# A way of differing is the raiders' own once so many others have differed in it.
# It takes more for a regular member or for prose, which are likelier to be real.
_PRECEDENTS, _MANY_PRECEDENTS = 2, 5
# How much further than those others a post may stray, and the least share of posts that is a raid.
_LEEWAY, _RAIDS_SHARE = 1.5, 0.4
# Of additions that are random words, at least this share do not read as prose.
_RANDOM_SHARE = 0.15
# Learning costs a unit for each remembered post. Each alert earns some, and some can be saved, so
# that in a flood of different posts the next page does not wait behind a learning for each.
_UNITS_AN_ALERT, _MOST_UNITS = 10, 2000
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

    def is_within(self, furthest: list[float]) -> bool:
        return all(map(le, self.strays, furthest))

    def compare(self, earlier: list["_Post"], later: Iterable["_Post"] = ()) -> None:
        text = " ".join(self.words)
        has = cache(lambda word: is_mistyped_in(text, word))

        def distance(other: _Post) -> int:
            ours, theirs = self.split.shared, other.split.shared
            return len(ours - theirs) + sum(not has(word) for word in theirs - ours)

        def likeliest(posts: Iterable[_Post]) -> list[_Post]:
            """Looking for typos is slow, so it is done only against these."""
            ours = self.split.shared
            return nsmallest(_COMPARED_POSTS, posts, key=lambda p: len(ours ^ p.split.shared))

        self.is_near = False
        if self.may_be_a_copy and earlier:
            earlier, later = likeliest(earlier), likeliest(later)
            self.changed = max(nsmallest(_PRECEDENTS, map(distance, [*earlier, *later])))
            self.is_near = 2 * min(map(distance, earlier)) <= len(self.split.shared)


def _furthest_of_raiders(copies: list[_Post]) -> list[float]:
    """How far a post may stray, in each way."""
    precedents = [c.strays for c in copies if c.is_near and not (c.repeats or c.split.adds_prose)]
    ways = zip(*precedents, *[(0, 0, 0)] * _PRECEDENTS, strict=True)
    return [_LEEWAY * nlargest(_PRECEDENTS, way)[-1] for way in ways]


def _is_prose_by_chance(post: _Post, copies: list[_Post], furthest: list[float]) -> bool:
    """Random words read as prose now and then, but then many additions as long do not."""
    as_long = [other for other in copies if other.own_words >= max(2, post.own_words / _LEEWAY)]
    prose = [other for other in as_long if other.split.adds_prose]
    if len(as_long) - len(prose) < max(_PRECEDENTS, _RANDOM_SHARE * len(as_long)):
        return False
    return sum(other.is_within(furthest) for other in prose) >= _MANY_PRECEDENTS


class Storm:
    """Takes the alerts of one kind, in the order in which they were stored.

    The member who first used a wording is never part of its group: copying a real member's post
    must not be a way to bury it. Nor is a member whose copy stands out from the rest.
    """

    def __init__(self) -> None:
        self._recent: list[_Post] = []
        self._wording = Wording([])
        self._group = ""
        self._units = _MOST_UNITS

    def add(self, alert: OpenAlert, said: AlertWords, group: str = "") -> dict[str, str]:
        """Gives the alerts that are now part of the storm, earlier ones among them, each with its
        group's key. `group` is one that this alert was given before a restart."""
        marks = {noun or verb for noun, verb in _MEANS.findall(said.text.lower())}
        marks |= {alert.cause, *["attempt"] * alert.attempt}
        words = words_of(said.text)[:_COMPARED_WORDS]
        post = _Post(alert, words, marks, said.by_regular, self._wording.split(words))
        self._group = group or self._group
        self._forget_before(post)
        repeated = repeated_by(words, [other.words for other in self._recent])
        post.repeats = sum(1 + self._recent[place].in_storm for place in repeated)
        post.compare([other for other in self._recent if other.may_be_a_copy])
        self._recent.append(post)
        self._units = min(self._units + _UNITS_AN_ALERT, _MOST_UNITS)
        had_begun = any(other.in_storm for other in self._recent)
        if had_begun and self._belongs(post):
            return self._join([post])
        # Learning the wording again is the costly step, so it waits until a post would page.
        if self._units < len(self._recent) or not self._echoes_others(post):
            return {}
        self._learn()
        if had_begun:
            return self._join(filter(self._belongs, [post]))
        copies = list(filter(self._belongs, self._recent))
        return self._join(copies) if len(copies) >= STORM_COPIES else {}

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
        self._units -= len(self._recent)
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
        if post.by_regular and regulars < _MANY_PRECEDENTS:
            return False
        if any(sum(mark in other.marks for other in copies) < _PRECEDENTS for mark in post.marks):
            return False
        if post.repeats >= _PRECEDENTS:
            return True
        furthest = _furthest_of_raiders(copies)
        if not (post.is_near and post.is_within(furthest)):
            return False
        if not _is_prose_by_chance(post, copies, furthest):
            if post.split.adds_prose:
                return False
            copies = [other for other in copies if not other.split.adds_prose]
        # Where most write in their own words, a stock phrase makes nobody a raider.
        close = sum(other.is_close_copy for other in copies)
        return not any(post.strays) or close >= _RAIDS_SHARE * len(self._recent)

    def _join(self, posts: Iterable[_Post]) -> dict[str, str]:
        joined = {}
        for post in posts:
            self._group = self._group or post.alert.id
            post.in_storm, joined[post.alert.id] = True, self._group
        return joined
