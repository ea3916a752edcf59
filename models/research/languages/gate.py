"""Trains the multilingual gate afresh, from the encoder's word vectors."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fortnight.models.research.tagger.fitting import Schedule, Tokens, fit
from fortnight.models.research.tagger.labels import Scores
from fortnight.models.research.tagger.networks import (
    LARGEST_BYTE,
    EncoderNetwork,
    GateNetwork,
    Rounded,
)
from fortnight.models.tagger.outputs import SENTENCE_WIDTH

_SCHEDULE = Schedule(learning_rate=3e-3, batch_tokens=3000, positive_weight=3.0)
_WIDTH = 48
_FILTER_STEP = 0.004
_DROPPED_PIECES, _DROPPED_VALUES = 0.08, 0.15


class _Projection(nn.Module):  # type: ignore[misc]
    """Learns one map for all word vectors, so that a word it never saw behaves like its kin."""

    def __init__(self, words: Rounded) -> None:
        super().__init__()
        self.words = nn.Buffer(functional.layer_norm(words.weight, words.weight.shape[1:]))
        width = self.words.shape[1]
        self.map = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, _WIDTH))

    def forward(self, ids: Tensor) -> Tensor:
        vectors = self.map(functional.dropout(self.words[ids], _DROPPED_VALUES, self.training))
        # The run time pads with piece 0.
        kept = (ids > 0) & (torch.rand(ids.shape) >= _DROPPED_PIECES * self.training)
        return vectors * kept[..., None]


def trained_gate(
    encoder: EncoderNetwork, tokens: Tokens, targets: Scores, seed: int
) -> GateNetwork:
    gate = GateNetwork(encoder.shape.vocabulary, _WIDTH)
    gate.filters.set_whole(torch.randn(gate.filters.weight.shape) * 10, _FILTER_STEP)
    embedding, gate.embedding = gate.embedding, _Projection(encoder.words)
    fit(gate, tokens, targets[:, :SENTENCE_WIDTH], _SCHEDULE, seed)
    with torch.no_grad():
        vectors = gate.eval().embedding(torch.arange(encoder.shape.vocabulary))
    step = float(vectors.abs().max()) / LARGEST_BYTE
    embedding.set_whole((vectors / step).round(), step)
    gate.embedding = embedding
    return gate
