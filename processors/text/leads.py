"""How strongly words speak for a language other than English.

A word's *lead* for a language is how many times commoner it is there than in English, as a power
of ten. "gg", names and code lead nowhere, and "quiero" leads by 3 for Spanish.
"""

import re
from itertools import groupby
from string import ascii_lowercase, digits
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fortnight.models.language.frequencies import UNLISTED_ZIPF, WordFrequencies
from fortnight.models.memo import by_word
from fortnight.schemas.languages import ENGLISH, MEASURED, UNDETERMINED, UNSPACED

# Calling a post unmeasured leaves it unassessed, so that takes this much more lead.
UNMEASURED_DOUBT = 2.0
# The best lead of a word that no language lists: countable, and too small to add up.
UNKNOWN = -1e-9
HINDI = "hi"
KANA, HAN = re.compile("[\u3041-\u30fa]"), re.compile("[\u3400-\u9fff]")

_HINT_LEAD = 2.0
_TELLING_LEAD = 1.0
# For a word, or a Chinese or Japanese character, that only its script or its accents speak for.
_SCRIPT_LEAD, _ACCENT_LEAD = 3.0, 2.0
# Hindi in Latin letters mixes in English freely, so an English word tells little against it.
_LEAST_HINDI_LEAD = -0.3
_COMMON_ZIPF = 2.5
_REMEMBERED_ROWS = 20_000
_LONGEST_WORD = 80

_IN_A_WORD = (ascii_lowercase + digits + "'@#_").encode()
_SPACED_OUT = bytes(byte if byte in _IN_A_WORD else ord(" ") for byte in range(256))
_LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0900-\u0e7f])"
_WORD = re.compile(rf"[{UNSPACED}]{{1,40}}|[@#]?{_LETTER}{{1,40}}(?:'{_LETTER}{{1,40}})?")
_LATIN = re.compile("[a-z\xdf-\u02af\u1d00-\u1eff]")
_ACCENTED = re.compile("[\xdf-\xff]")
_CYRILLIC = re.compile("[\u0400-\u052f]")
_CYRILLIC_LANGUAGES = ("ru", "uk", "bg", "mk")


class Weighed(NamedTuple):
    """A text's likeliest language after English, and its lead. A run is of adjacent words."""

    language: str
    lead: float
    foreign_run: float
    english_run: float


def words_of(text: str) -> list[str]:
    """In lower case. Mentions and hashtags keep their marks."""
    if text.isascii():
        return text.encode().lower().replace(b".com", b"").translate(_SPACED_OUT).decode().split()
    return _WORD.findall(text.lower())


class WordLeads:
    def __init__(self) -> None:
        self._table = WordFrequencies()
        # The last stands for every script that the table lacks.
        self.languages = [*self._table.languages[1:], "zh", "ja", UNDETERMINED]
        self._latin = set(self._table.languages) - {ENGLISH, *_CYRILLIC_LANGUAGES}
        self._doubts = UNMEASURED_DOUBT * ~np.isin(self.languages, MEASURED)
        self._zipfs = by_word(self._table.zipfs, _REMEMBERED_ROWS)
        self._row = by_word(self._as_row, _REMEMBERED_ROWS)
        self.best = by_word(self._best)

    def weigh(self, words: list[str], hint: str | None = None) -> Weighed:
        """A repeated word counts once: "no no no" is no more Spanish than "no"."""
        rows = [self._row(word) for word, _ in groupby(words)]
        running = np.array([self._row(""), *rows]).cumsum(axis=0)
        totals = running[-1] - self._doubts
        if hint in self.languages:
            column = self.languages.index(hint)
            totals[column] += _HINT_LEAD + self._doubts[column]
        runs = (running - np.minimum.accumulate(running)).max(axis=0) - self._doubts
        best = int(totals.argmax())
        english_run = (np.maximum.accumulate(running[:, best]) - running[:, best]).max()
        return Weighed(self.languages[best], totals[best], runs.max(), english_run)

    def share_known(self, words: list[str], language: str) -> float:
        """Of the first words, those common in it or in English. The shortest say nothing."""
        listed = [self._zipfs(word) for word in words[:50] if len(word) > 2 and _is_plain(word)]
        known = [max(z.get(language, 0), z.get(ENGLISH, 0)) >= _COMMON_ZIPF for z in listed]
        return sum(known) / len(known) if known else 1.0

    def _best(self, word: str) -> float:
        """A word's greatest lead, or 0 unless that is telling. Most words of a post give 0."""
        if not _is_plain(word):
            return 0.0
        leads, _ = self._leads(word)
        if leads is None:
            return UNKNOWN
        for language, lead in leads.items():
            if lead >= _TELLING_LEAD + (language not in MEASURED):
                return max(leads.values())
        return 0.0

    def _as_row(self, word: str) -> NDArray[np.float64]:
        leads, otherwise = self._leads(word) if _is_plain(word) else (None, 0.0)
        row = dict.fromkeys(self.languages, otherwise) | (leads or {})
        row[HINDI] = max(row[HINDI], _LEAST_HINDI_LEAD)
        return np.fromiter(row.values(), np.float64, len(self.languages))

    def _leads(self, word: str) -> tuple[dict[str, float] | None, float]:
        """For the languages that it may be in, and for any other. None if it is unknown."""
        if _LATIN.search(word):
            zipfs = self._zipfs(word)
            if not zipfs:
                is_accented = _ACCENTED.search(word)
                return dict.fromkeys(self._latin, _ACCENT_LEAD) if is_accented else None, 0.0
            english = zipfs.get(ENGLISH, UNLISTED_ZIPF)
            # The shortest words are also initials, faces and noises.
            weight = min(len(word) + 1, 4) / 4
            leads = {language: weight * (zipf - english) for language, zipf in zipfs.items()}
            return leads, weight * (UNLISTED_ZIPF - english)
        if HAN.search(word) or len(set(KANA.findall(word))) > 1:
            return dict.fromkeys(("zh", "ja"), _SCRIPT_LEAD * len(word)), 0.0
        if len(set(word)) < 2:
            return None, 0.0  # A lone letter of another script is part of a face or a formula.
        if _CYRILLIC.search(word):
            return dict.fromkeys(_CYRILLIC_LANGUAGES, _SCRIPT_LEAD) | self._zipfs(word), 0.0
        return {UNDETERMINED: _SCRIPT_LEAD + UNMEASURED_DOUBT}, 0.0


def _is_plain(word: str) -> bool:
    """Not a mention, a hashtag, a number or a name in code."""
    is_letters = word.replace("'", "").isalpha() if word.isascii() else word[0] not in "@#"
    return is_letters and len(word) <= _LONGEST_WORD
