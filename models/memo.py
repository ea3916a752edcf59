"""Remembers a function's answers for the words of posts."""

from collections.abc import Callable
from typing import TypeVar

Answer = TypeVar("Answer")

_MOST_WORDS = 100_000
_LONGEST_WORD = 100


class _Answers(dict[str, Answer]):
    def __init__(self, answer: Callable[[str], Answer], most: int) -> None:
        self._answer, self._most = answer, most

    def __missing__(self, word: str) -> Answer:
        answer = self._answer(word)
        if len(self) >= self._most:
            self.clear()
        if len(word) <= _LONGEST_WORD:
            self[word] = answer
        return answer


def by_word(answer: Callable[[str], Answer], most: int = _MOST_WORDS) -> Callable[[str], Answer]:
    """Like `lru_cache`, at half its cost a word: it forgets all at once, so it keeps no order.

    >>> length = by_word(len, most=2)
    >>> [length(word) for word in "a bb a ccc bb".split()]
    [1, 2, 1, 3, 2]
    """
    return _Answers(answer, most).__getitem__
