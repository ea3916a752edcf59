"""Text to token ids, remembered word by word."""

import re
from array import array
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from fortnight.models.memo import by_word

ID_TYPE = np.dtype(np.uint16)

_WORD_OR_MARK = re.compile(r"[a-z0-9]+|.")


class WordPieces:
    """A word's pieces do not depend on its neighbours, so most cost one lookup."""

    def __init__(self, weights_dir: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(weights_dir / "tokenizer.json"))
        self._marks_stand_alone = isinstance(self._tokenizer.pre_tokenizer, BertPreTokenizer)
        self._word = by_word(self._encode)
        self.start, self.end = (_packed([mark]) for mark in self._tokenizer.encode("").ids)

    def ids(self, text: str) -> bytes:
        """Packed as `ID_TYPE`, without the start and end marks.

        A last full stop is left out, so that it can decide nothing.
        """
        return b"".join(map(self._word, text.lower().rstrip(". ").split()))

    def _encode(self, word: str) -> bytes:
        if self._marks_stand_alone and word.isascii() and word.isprintable():
            # Most new words are known ones with a mark, or whole in the vocabulary.
            if len(parts := _WORD_OR_MARK.findall(word)) > 1:
                return b"".join(map(self._word, parts))
            if (whole := self._tokenizer.token_to_id(word)) is not None:
                return _packed([whole])
        return _packed(self._tokenizer.encode(word, add_special_tokens=False).ids)


def _packed(ids: list[int]) -> bytes:
    return array(ID_TYPE.char, ids).tobytes()
