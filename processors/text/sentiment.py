"""VADER's four scores, in time linear in a post's length."""

from itertools import compress, count
from string import punctuation

from vaderSentiment.vaderSentiment import (
    BOOSTER_DICT,
    NEGATE,
    SPECIAL_CASES,
    SentimentIntensityAnalyzer,
)

from fortnight.models.memo import by_word
from fortnight.schemas.analysis import Sentiment

# VADER's rules look three words back and two ahead.
_BEFORE, _AFTER = 3, 2
# A word that is none of these, and follows none within reach, keeps its valence.
_RULE_WORDS = frozenset(
    [*" ".join([*BOOSTER_DICT, *NEGATE, *SPECIAL_CASES]).split(), "no", "least", "this"]
) - {"the", "of", "to", "for", "just"}
_NEUTRAL = Sentiment(neutral=1.0)


class _Passage:
    """The few words around one, in the shape of VADER's `SentiText`."""

    __slots__ = ("is_cap_diff", "words_and_emoticons")

    def __init__(self, words: list[str], is_cap_diff: bool) -> None:
        self.words_and_emoticons = words
        self.is_cap_diff = is_cap_diff


class SentimentScorer:
    """Applies VADER's rules to its lexicon's words only, each within the rules' reach.

    `polarity_scores` copies the whole post for each such word, which is quadratic.
    """

    def __init__(self) -> None:
        self._vader = SentimentIntensityAnalyzer()
        self._rated = frozenset(self._vader.lexicon) - frozenset(BOOSTER_DICT)
        self._lowered = by_word(lambda word: _bare(word).lower())
        self._emoji = {
            ord(emoji): f" {name}" for emoji, name in self._vader.emojis.items() if len(emoji) == 1
        }

    def score(self, text: str) -> Sentiment:
        if not text.isascii():
            text = text.translate(self._emoji)
        typed = text.split()
        lowered = list(map(self._lowered, typed))
        if self._rated.isdisjoint(lowered):
            return _NEUTRAL if typed else Sentiment()
        scores = self._vader.score_valence(self._valences(typed, lowered), text)
        return Sentiment(scores["compound"], scores["pos"], scores["neu"], scores["neg"])

    def _valences(self, typed: list[str], lowered: list[str]) -> list[float]:
        turn = lowered.index("but") if "but" in lowered else None
        valences: list[float] = [0] * len(typed)
        some_capitals = 0 < sum(map(str.isupper, typed)) < len(typed)
        for at in compress(count(), map(self._rated.__contains__, lowered)):
            word, start = lowered[at], max(at - _BEFORE, 0)
            if word == "kind" and lowered[at + 1 : at + 2] == ["of"]:
                continue
            near = lowered[start : at + 1]
            if (
                _RULE_WORDS.isdisjoint(near)
                and "n't" not in "".join(near)
                and not typed[at].isupper()
            ):
                valence = self._vader.lexicon[word]
            else:
                words = list(map(_bare, typed[start : at + _AFTER + 1]))
                passage, place = _Passage(words, some_capitals), at - start
                (valence,) = self._vader.sentiment_valence(0, passage, words[place], place, [])
            valences[at] = valence if turn is None else valence * (0.5 if at < turn else 1.5)
        return valences


def _bare(word: str) -> str:
    """A short one keeps its marks, since it may be a face."""
    return bare if len(bare := word.strip(punctuation)) > 2 else word
