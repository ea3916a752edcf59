"""Splits each of the latest crisis posts into the words of a raid, and its writer's own."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib import import_module
from itertools import chain, groupby, pairwise
from statistics import median_low
from typing import NamedTuple

from rapidfuzz.distance import OSA, Levenshtein
from rapidfuzz.fuzz import partial_ratio
from rapidfuzz.process import cdist, extract

from fortnight.processors.text.cleaning import clean
from fortnight.schemas.languages import MEASURED, without_accents

Words = tuple[str, ...]

# Two members may use the same words by chance, even in a storm.
_FEWEST_USERS = 3
# The share of posts that makes a phrase the raid's, by its length in words.
_COMMON_SHARE = {1: 0.5, 2: 0.04, 3: 0.0}
_WORD_LIKENESS, _POST_LIKENESS, _LONGEST_TYPO = 0.65, 0.75, 3
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_MENTION_OR_HASHTAG = re.compile(r"(?<!\w)[@#]\S+")
_APOSTROPHE_OR_REPEAT = re.compile(r"'|(.)(?=\1)")
# Numbers say nothing, and a word of two letters cannot be told from a typo.
_TELLING = re.compile(r"\D{3,}|[\u3040-\u9fff]")


def words_of(text: str) -> Words:
    """Without what raiders vary most cheaply: case, accents, punctuation, emoji, doubled letters,
    links and mentions.

    >>> words_of("I'm DONEEE!!! @ann")
    ('im', 'done')
    """
    text = _MENTION_OR_HASHTAG.sub(" ", without_accents(clean(text).casefold()))
    return tuple(_WORD.findall(_APOSTROPHE_OR_REPEAT.sub("", text)))


def repeated_by(post: Words, earlier: Sequence[Words]) -> list[int]:
    """The places of a few earlier posts that it repeats, but for some letters here and there."""
    text, texts = " ".join(post), map(" ".join, earlier)
    near = extract(text, texts, scorer=OSA.normalized_similarity, score_cutoff=_POST_LIKENESS)
    return [place for other, _, place in near if text and _differ_by_typos(text, other)]


def is_mistyped_in(text: str, word: str) -> bool:
    """Also where it has run into its neighbour, or been taken for another word."""
    return partial_ratio(f" {word} ", f" {text} ") >= 100 * _POST_LIKENESS


def _differ_by_typos(text: str, other: str) -> bool:
    start = other_start = 0
    for run in Levenshtein.editops(text, other).as_matching_blocks():
        if max(run.a - start, run.b - other_start) > _LONGEST_TYPO:
            return False
        if run.size > 1:  # One letter may match by chance.
            start, other_start = run.a + run.size, run.b + run.size
    return True


@cache
def _stop_words() -> frozenset[str]:
    """Loaded late, since spaCy is slow to import and most servers never see a storm."""
    lists = (import_module(f"spacy.lang.{code}.stop_words").STOP_WORDS for code in MEASURED)
    return frozenset(words[0] for words in map(words_of, chain(*lists)) if len(words) == 1)


def _is_prose(words: Words) -> bool:
    """People join words that mean something with words such as "my" and "and". Typos, numbers and
    random words mostly give one kind alone."""
    meaningful = (word for word in words if word not in _stop_words())
    return not _stop_words().isdisjoint(words) and any(map(_TELLING.fullmatch, meaningful))


class Split(NamedTuple):
    """The raid's words in a post, how many others come before and after their middle, and whether
    those others read as prose."""

    shared: frozenset[str]
    before: int
    after: int
    adds_prose: bool


class Wording:
    """The spellings and phrases that are common in some posts, each by another member."""

    def __init__(self, posts: Sequence[Words]) -> None:
        # A typo may run two words together, so pairs of words are spellings too.
        typed = Counter(spelling for p in posts for spelling in {*p, *map(" ".join, pairwise(p))})
        fewest = max(2, _COMMON_SHARE[2] * len(posts))
        self._usual = [spelling for spelling, users in typed.most_common() if users >= fewest]
        self._usual_pairs = {tuple(pair.split()) for pair in self._usual if " " in pair}
        self._meant: dict[str, list[str]] = {}
        self._look_up(chain(*posts))
        uses = Counter(phrase for post in posts for phrase in set(_phrases(self._respelt(post))))
        self._common = {
            phrase
            for phrase, users in uses.items()
            if users >= _FEWEST_USERS and users >= _COMMON_SHARE[len(phrase)] * len(posts)
        }

    def split(self, post: Words) -> Split:
        words = self._respelt(post)
        shared = frozenset().union(*self._common.intersection(_phrases(words))) - {""}
        places = [place for place, word in enumerate(words) if word in shared] or [0]
        before = sum(word not in shared for word in words[: median_low(places)])
        after = sum(word not in shared for word in words) - before
        return Split(shared, before, after, _is_prose(self._own(post, shared)))

    def _own(self, post: Words, shared: frozenset[str]) -> Words:
        """As typed. A word too short to tell by itself is the raid's if it is in a usual pair."""
        paired = set(chain(*self._usual_pairs.intersection(pairwise(post))))
        return tuple(
            word
            for word in post
            if not (shared.issuperset(self._meant[word]) if self._meant[word] else word in paired)
        )

    def _respelt(self, post: Words) -> Words:
        self._look_up(post)
        return tuple(word for word, _ in groupby(w for typed in post for w in self._meant[typed]))

    def _look_up(self, words: Iterable[str]) -> None:
        """Many words at once cost a sixth of what they do one by one."""
        if not (new := list(set(words).difference(self._meant))):
            return
        usual = ["", *self._usual]  # The first stands where none is near.
        likeness = cdist(new, usual, scorer=OSA.normalized_similarity, score_cutoff=_WORD_LIKENESS)
        for word, nearest in zip(new, likeness.argmax(axis=1).tolist(), strict=True):
            self._meant[word] = [*filter(_TELLING.fullmatch, (usual[nearest] or word).split())]


def _phrases(words: Words) -> Iterator[Words]:
    """The post's two ends count as words of its longest phrases, so a short post has some too."""
    yield from zip(words)
    yield from pairwise(words)
    yield from zip(("", *words), words, (*words[1:], ""), strict=False)
