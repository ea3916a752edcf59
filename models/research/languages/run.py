"""Trains the multilingual tagger: on from a folder of weights, or from the pretrained model."""

import logging
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch

from fortnight.models.research.data.labelled import Labelled
from fortnight.models.research.languages import lessons
from fortnight.models.research.languages.gate import trained_gate
from fortnight.models.research.tagger import export, loading
from fortnight.models.research.tagger.fitting import Schedule, Tokens, fit
from fortnight.models.research.tagger.labels import Scores
from fortnight.models.research.tagger.lessons import enough_of
from fortnight.models.tagger.model import TaggerModel
from fortnight.models.tagger.outputs import DANGER
from fortnight.models.tagger.wordpieces import WordPieces

log = logging.getLogger(__name__)

PRETRAINED = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
STAGES = (2, 4, 8, 12)
ENCODER = Schedule(learning_rate=7e-5, batch_tokens=900)
ENCODER_PASSES, GATE_PASSES = 3, 16
_OWN_COPIES, _OWN_LEARNING_RATE = 3, 3e-5
# So many of the ordinary posts that the encoder finds most alarming are shown in every pass.
_HARDEST = 600


def train_languages(
    start: TaggerModel,
    data_dir: Path | None,
    own: Sequence[Labelled],
    clean: Callable[[str], str],
    out: Path,
    seed: int,
    afresh: bool = False,
) -> None:
    """`afresh` takes only the thresholds from `start`, and downloads the pretrained model."""
    random = Random(seed)
    torch.manual_seed(seed)
    sources = lessons.gather(data_dir, clean, random)
    sources.pools.append(lessons.Pool(enough_of(own) * _OWN_COPIES))
    shutil.copy(start.weights_dir / "thresholds.json", out)
    if afresh:
        from fortnight.models.research.languages.vocabulary import trim_vocabulary

        encoder = loading.pretrained_encoder(PRETRAINED, STAGES, trim_vocabulary(PRETRAINED, out))
    else:
        shutil.copy(start.weights_dir / "tokenizer.json", out)
        encoder = loading.load_encoder(start)
        sources.pools.append(lessons.Pool(_most_alarming(sources.everyday, start)))
    pieces = WordPieces(out)

    def exercises(passes: int, network: str) -> tuple[Tokens, Scores]:
        items = [item for _ in range(passes) for item in lessons.one_pass(sources, clean, random)]
        texts, targets = lessons.texts_and_targets(items)
        log.info("Training the %s on %d texts", network, len(texts))
        return Tokens(pieces, texts), targets

    export.export_gate(trained_gate(encoder, *exercises(GATE_PASSES, "gate"), seed), out)
    plan = ENCODER._replace(learning_rate=_OWN_LEARNING_RATE) if own and not afresh else ENCODER
    fit(encoder, *exercises(ENCODER_PASSES, "encoder"), plan, seed)
    export.export_encoder(encoder, out)


def _most_alarming(everyday: list[Labelled], model: TaggerModel) -> list[Labelled]:
    def danger(item: Labelled) -> float:
        stages = model.encoder.stages(model.pieces.ids(item.text))
        first = float(next(stages)[DANGER].max())
        return first if first < -3 else float(list(stages)[-1][DANGER].max())

    return [everyday[row] for row in np.argsort(list(map(danger, everyday)))[-_HARDEST:]]
