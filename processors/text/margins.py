"""Turns an encoder's logits into margins above its lines, and margins into evidence."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from fortnight.models.tagger.model import TaggerModel
from fortnight.models.tagger.outputs import (
    ATTEMPT,
    CONCERN,
    CRISIS,
    DANGER,
    PASSAGE,
    SENTENCE_WIDTH,
    SUICIDALITY,
    URGENT,
    Logits,
)
from fortnight.processors.sensitivity import Sensitivity
from fortnight.schemas.analysis import Concern, Evidence
from fortnight.schemas.symptoms import SYMPTOMS

Outputs = NDArray[np.bool_]

# The margin of whatever was not read.
UNREAD = -4.0
# An attempt pages at every sensitivity.
ATTEMPT_SCORE = 0.95

_CRISIS_SLOPE = 0.8
_REMEMBERED = 4096
_IS_DANGER = np.arange(SENTENCE_WIDTH) >= SUICIDALITY


class Margins:
    """Reads token ids, and gives a margin for each of a sentence's outputs.

    The encoder stops early where a stage and the gate agree that every `wanted` output is plain.
    The first stages can miss a denial, so only later ones may find a symptom, and whatever may
    page is read to the end.
    """

    def __init__(self, model: TaggerModel) -> None:
        self._model = model
        self._thresholds = model.thresholds
        self._sentence_lines = np.array(model.thresholds.sentence)
        self._passage_lines = np.array(model.thresholds.passage)
        unsure = [math.inf] * (
            len(model.thresholds.plain_beyond) - len(model.thresholds.sure_above)
        )
        self._exits = list(
            zip(model.thresholds.plain_beyond, unsure + model.thresholds.sure_above, strict=True)
        )
        self._remembered: Callable[[bytes], list[Logits]] = lru_cache(_REMEMBERED)(lambda _: [])

    def of_sentence(self, ids: bytes, gate: Logits, wanted: Outputs) -> Logits:
        return self._until_plain(map(self._sentence, self._stages(ids)), gate, wanted)

    def of_passage(self, ids: bytes, gate: Logits) -> Logits:
        """A passage is read only for `DANGER`."""
        return self._until_plain(map(self._passage, self._stages(ids)), gate, _IS_DANGER)

    def _until_plain(self, stages: Iterator[Logits], gate: Logits, wanted: Outputs) -> Logits:
        for (enough, sure), margins in zip(self._exits, stages, strict=False):
            blend = margins + self._thresholds.gate_share * (gate - margins)
            plain = (blend < -enough) & (margins < 0)
            plain[:CRISIS] |= margins[:CRISIS] > sure
            if plain[wanted].all():
                return np.where(plain, margins, UNREAD)
        margins = next(stages)
        gates_logit = gate[ATTEMPT] + self._thresholds.gate[ATTEMPT]
        margins[ATTEMPT] += self._thresholds.attempt_gate_share * (gates_logit - margins[ATTEMPT])
        return margins

    def _stages(self, ids: bytes) -> Iterator[Logits]:
        known = self._remembered(ids)
        earlier = known.copy()
        yield from earlier
        for stage, logits in enumerate(self._model.encoder.stages(ids)):
            if stage >= len(earlier):
                known[stage : stage + 1] = [logits]
                yield logits

    def _sentence(self, logits: Logits) -> Logits:
        margins: Logits = logits[:SENTENCE_WIDTH] - self._sentence_lines
        margins[CRISIS] += self._thresholds.sentence_lean * logits[SUICIDALITY]
        return margins

    def _passage(self, logits: Logits) -> Logits:
        margins = np.full(SENTENCE_WIDTH, UNREAD)
        margins[DANGER] = logits[PASSAGE] - self._passage_lines
        margins[CRISIS] += self._thresholds.passage_lean * logits[PASSAGE.start]
        return margins


def crisis_score(margins: Logits) -> float:
    score = round(1 / (1 + math.exp(-_CRISIS_SLOPE * margins[CRISIS])), 3)
    return max(score, ATTEMPT_SCORE) if margins[ATTEMPT] > 0 else score


def as_evidence(sentence: str, margins: Logits) -> Evidence | None:
    """None if the sentence shows nothing."""
    score, present = crisis_score(margins), (margins > 0).tolist()
    present[SUICIDALITY] |= score >= Sensitivity.HIGH.crisis_score
    if not any(present):
        return None
    return Evidence(
        sentence,
        tuple(symptom for symptom, found in zip(SYMPTOMS, present, strict=False) if found),
        score if present[SUICIDALITY] else 0.0,
        present[ATTEMPT],
        Concern.URGENT if present[URGENT] else Concern.WORRIED if present[CONCERN] else None,
    )
