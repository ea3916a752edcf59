"""Continues training from a folder of weights, and writes another."""

import logging
import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path
from random import Random

import numpy as np
import torch

from fortnight.models.research.data.labelled import Labelled
from fortnight.models.research.tagger import export, gate, loading
from fortnight.models.research.tagger.corpus import Corpus
from fortnight.models.research.tagger.fitting import Schedule, Tokens, fit
from fortnight.models.research.tagger.labels import Scores
from fortnight.models.research.tagger.lessons import (
    Lesson,
    exercises,
    labelled_lessons,
    own_lessons,
    unlabelled_lessons,
)
from fortnight.models.tagger.model import TaggerModel
from fortnight.models.tagger.outputs import DANGER, ENCODER_WIDTH, Logits

log = logging.getLogger(__name__)

ENCODER = Schedule(learning_rate=1e-4, batch_tokens=2000)
# A team's few examples need less, and less is forgotten.
OWN_LEARNING_RATE = 4e-5
# How many texts the encoder is shown of each kind that there are too many of.
EVERYDAY, DISTRESSED, HELD = 45_000, 1_000, 15_000
READ_FOR_THE_GATE = 30_000


def train_tagger(
    start: TaggerModel, corpus: Corpus, own: Sequence[Labelled], out: Path, seed: int
) -> None:
    random = Random(seed)
    torch.manual_seed(seed)
    for name in ("tokenizer.json", "thresholds.json"):
        shutil.copy(start.weights_dir / name, out)
    lessons = _lessons(start, corpus, own, random)
    earlier = _answers(start, lessons)
    texts, targets = exercises(lessons, earlier, random)
    log.info("Training the encoder on %d texts", len(texts))
    encoder = loading.load_encoder(start)
    plan = ENCODER._replace(learning_rate=OWN_LEARNING_RATE) if own else ENCODER
    fit(encoder, Tokens(start.pieces, texts), targets, plan, seed)
    export.export_encoder(encoder, out)
    others = unlabelled_lessons(corpus.everyday + corpus.distressed, lessons, harmless=False)
    texts, targets = _for_the_gate(others, start, TaggerModel(out), random)
    texts += [lesson.text for lesson in lessons]
    targets = np.vstack([targets, gate.gate_targets(lessons, earlier)])
    export.export_gate(gate.trained_gate(start, texts, targets, random), out)


def _lessons(
    start: TaggerModel, corpus: Corpus, own: Sequence[Labelled], random: Random
) -> list[Lesson]:
    """Beside a team's `own` examples, every other text is only held to its earlier answer."""
    labelled = labelled_lessons(corpus, random)
    if own:
        theirs = own_lessons(own, random)
        ours = [lesson.text for lesson in random.sample(labelled, min(len(labelled), HELD))]
        labelled = theirs + unlabelled_lessons(ours, theirs, harmless=False)
    everyday = _likely_read(corpus.everyday, EVERYDAY, start, random)
    distressed = _likely_read(corpus.distressed, DISTRESSED, start, random)
    return [
        *labelled,
        *unlabelled_lessons(everyday, labelled, harmless=not own),
        *unlabelled_lessons(distressed, labelled, harmless=False),
    ]


def _for_the_gate(
    unlabelled: list[Lesson], start: TaggerModel, new: TaggerModel, random: Random
) -> tuple[list[str], Scores]:
    """The new encoder reads a sample of what the old gate passes. The rest shows nothing."""
    suspected = _gate_margins(start, [lesson.text for lesson in unlabelled]) > 0
    doubtful = list(compress(unlabelled, suspected))
    read = random.sample(doubtful, min(len(doubtful), READ_FOR_THE_GATE))
    plain = list(compress(unlabelled, ~suspected))
    targets = np.pad(gate.gate_targets(read, _answers(new, read)), ((0, len(plain)), (0, 0)))
    return [lesson.text for lesson in read + plain], targets


def _answers(model: TaggerModel, lessons: Sequence[Lesson]) -> Logits:
    ids = [model.pieces.ids(lesson.text) for lesson in lessons]
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return np.reshape(list(threads.map(model.encoder.logits, ids)), (-1, ENCODER_WIDTH))


def _likely_read(texts: list[str], count: int, model: TaggerModel, random: Random) -> list[str]:
    """A sample that favours what the gate suspects, since the encoder reads little else."""
    # Long texts cost more, and the gate suspects more of them by chance.
    lengths = [len(text) + 20 for text in texts]
    odds = np.exp(1.5 * np.clip(_gate_margins(model, texts), -2, 1)) / lengths
    order = np.argsort([random.expovariate(rate) for rate in odds])
    return [texts[row] for row in order[:count]]


def _gate_margins(model: TaggerModel, texts: list[str]) -> Logits:
    """The greatest for each text, with a life at risk counting for more."""
    margins = model.gate.logits(list(map(model.pieces.ids, texts))) - model.thresholds.gate
    margins[:, DANGER] += 1
    return np.asarray(margins.max(axis=1))
