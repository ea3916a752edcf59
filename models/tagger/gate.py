"""The gate: a small convolutional network that says which sentences are worth the encoder."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from fortnight.models.tagger.outputs import GATE_SPAN, SENTENCE_WIDTH
from fortnight.models.tagger.wordpieces import ID_TYPE, WordPieces

# Few enough to stay in the processor's cache.
_TOKENS_AT_ONCE, _TEXTS_AT_ONCE = 512, 128
# Effects are counted in steps of this size, so that a span's sum fits in 16 bits.
_EFFECT_STEP, _LARGEST_EFFECT = 16.0, 2**15 // GATE_SPAN
_MARGIN = bytes(GATE_SPAN // 2 * ID_TYPE.itemsize)


class Gate:
    def __init__(self, weights_dir: Path, pieces: WordPieces) -> None:
        with np.load(weights_dir / "gate.npz") as weights:
            self._embedding = weights["embedding"]
            self._filters = weights["filters"].astype(np.float32)
            self._filter_bias, self._hidden, self._hidden_bias, self._head, self._head_bias = (
                weights[name].astype(np.float64)
                for name in ("filter_bias", "hidden", "hidden_bias", "head", "head_bias")
            )
        self._embedding[0] = 0
        tokens, width = self._embedding.shape
        self._filters = np.hstack(np.split(self._filters, len(self._filters) // width))
        # A token's effect on the filters from each place in a span, worked out on first sight.
        # Adding these is faster than convolving, and the same in any batch, as they are whole.
        self._effects = np.empty((tokens, GATE_SPAN, len(self._filter_bias)), np.int16)
        self._slots = np.full(tokens, -1)
        self._filled = 0
        self._learning = Lock()
        self._before, self._after = _MARGIN + pieces.start, pieces.end + _MARGIN

    def logits(self, texts: Sequence[bytes]) -> NDArray[np.float64]:
        """A row for each text's token ids. A text without any scores minus infinity."""
        with self._learning:
            self._learn(np.frombuffer(b"".join((self._before, *texts, self._after)), ID_TYPE))
        by_length = defaultdict(list)
        for row, ids in enumerate(texts):
            by_length[len(ids) // ID_TYPE.itemsize].append(row)
        empty = by_length.pop(0, [])
        strongest = np.zeros((len(texts), len(self._filter_bias)), np.int16)
        for length, rows in by_length.items():
            step = _TOKENS_AT_ONCE // length + 1
            for start in range(0, len(rows), step):
                some = rows[start : start + step]
                strongest[some] = self._strongest_responses([texts[row] for row in some], length)
        logits = np.empty((len(texts), SENTENCE_WIDTH))
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            logits[start : start + _TEXTS_AT_ONCE] = self._decide(
                strongest[start:][:_TEXTS_AT_ONCE]
            )
        logits[empty] = -np.inf
        return logits

    def _decide(self, strongest: NDArray[np.int16]) -> NDArray[np.float64]:
        features = np.maximum(strongest * _EFFECT_STEP + self._filter_bias, 0)
        hidden = np.maximum(features @ self._hidden + self._hidden_bias, 0)
        logits: NDArray[np.float64] = hidden @ self._head + self._head_bias
        return logits

    def _strongest_responses(self, texts: list[bytes], length: int) -> NDArray[np.int16]:
        length += 2
        packed = self._before + (self._after + self._before).join(texts) + self._after
        ids = np.frombuffer(packed, ID_TYPE).reshape(len(texts), -1)
        rows = self._slots[ids.T] * GATE_SPAN
        effects = self._effects.reshape(-1, len(self._filter_bias))
        responses = effects.take(rows[:length], axis=0)
        for place in range(1, GATE_SPAN):
            responses += effects.take(rows[place : place + length] + place, axis=0)
        strongest: NDArray[np.int16] = responses.max(axis=0)
        return strongest

    def _learn(self, ids: NDArray[np.uint16]) -> None:
        new = np.unique(ids[self._slots[ids] < 0])
        if len(new):
            effects = self._embedding[new].astype(np.float32) @ self._filters
            effects = (effects / _EFFECT_STEP).round().clip(-_LARGEST_EFFECT, _LARGEST_EFFECT)
            slots = np.arange(self._filled, self._filled + len(new))
            self._effects[slots] = effects.reshape(len(new), GATE_SPAN, -1)
            self._slots[new], self._filled = slots, self._filled + len(new)
