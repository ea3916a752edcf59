"""Teaches the gate to pass what the encoder would tag, and little else."""

import logging
from collections.abc import Sequence
from random import Random

import numpy as np
from scipy.special import expit

from fortnight.models.research.tagger import labels, loading, noise
from fortnight.models.research.tagger.fitting import Schedule, Tokens, fit
from fortnight.models.research.tagger.labels import Scores
from fortnight.models.research.tagger.lessons import Lesson
from fortnight.models.research.tagger.networks import GateNetwork
from fortnight.models.tagger.model import TaggerModel
from fortnight.models.tagger.outputs import DANGER, PASSAGE, SENTENCE_WIDTH, Logits

log = logging.getLogger(__name__)

# What the gate drops, nothing else reads, so a miss costs it far more than a false alarm.
GATE = Schedule(learning_rate=1e-3, batch_tokens=6000, positive_weight=6)
# The encoder is never surer of a "no" than about 1 in 100, which would add up over so many.
_SHARPNESS = 1.5
_COPIES_OF_A_FINDING = 4


def gate_targets(lessons: Sequence[Lesson], encoder: Logits) -> Scores:
    """The encoder's answers to the lessons, as corrected by their labels."""
    answers = expit(_SHARPNESS * encoder).astype(np.float32)
    given = np.array([lesson.labels for lesson in lessons], np.int8).reshape(answers.shape)
    targets = labels.targets(np.where(given == labels.FREE, labels.HOLD, given), answers)
    targets[:, DANGER] = np.maximum(targets[:, DANGER], targets[:, PASSAGE])
    return targets[:, :SENTENCE_WIDTH]


def trained_gate(
    start: TaggerModel, texts: Sequence[str], targets: Scores, random: Random
) -> GateNetwork:
    """It has a weight for every word, so it also sees each finding typed in other ways."""
    findings = np.flatnonzero(targets.max(axis=1) > 0.5).tolist() * _COPIES_OF_A_FINDING
    texts = [*texts, *(noise.retyped(texts[row], random) for row in findings)]
    log.info("Training the gate on %d texts", len(texts))
    gate, seed = loading.load_gate(start.weights_dir), random.getrandbits(32)
    fit(gate, Tokens(start.pieces, texts), np.vstack([targets, targets[findings]]), GATE, seed)
    return gate
