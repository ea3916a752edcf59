"""The encoder and the gate as PyTorch sees them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fortnight.models.tagger import outputs

# Seven bits keep the sums from saturating on processors without VNNI.
LARGEST_WEIGHT = 63
LARGEST_BYTE = 127
# An untrained output starts at "hardly ever".
_FIRST_LOGIT = -4.0
_EXIT_WIDTH = 128
_DROPOUT = 0.1


class Rounded(nn.Module):  # type: ignore[misc]
    """A matrix that is used as whole numbers times `steps`, while it learns as real numbers.

    Rounding only afterwards would undo a short training, whose changes are smaller than a step.
    """

    def __init__(self, rows: int, columns: int, limit: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(rows, columns))
        self.steps = nn.Buffer(torch.ones(rows, 1))
        self.limit = limit

    def set_real(self, weight: Tensor) -> None:
        self.steps = weight.abs().amax(1, keepdim=True) / self.limit
        self.weight.data = weight.clone()

    def set_whole(self, whole: Tensor, steps: Tensor | float) -> None:
        """Each number is put anywhere that rounds to it, so that a small change moves its share."""
        self.steps[:] = steps
        self.weight.data = (whole + 0.98 * (torch.rand(whole.shape) - 0.5)) * self.steps

    def whole(self, rows: Tensor | slice = slice(None)) -> Tensor:
        scaled = self.weight.detach()[rows] / self.steps[rows]
        return scaled.round_().clamp_(-self.limit, self.limit)

    def forward(self, ids: Tensor) -> Tensor:
        """Looks up rows."""
        real = functional.embedding(ids, self.weight)
        return _StraightThrough.apply(real, self.whole(ids).mul_(self.steps[ids]))


class _StraightThrough(torch.autograd.Function):  # type: ignore[misc]
    """Gives the rounded numbers, and passes their gradient to the real ones."""

    @staticmethod
    def forward(context: object, real: Tensor, rounded: Tensor) -> Tensor:
        return rounded

    @staticmethod
    def backward(context: object, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient, None


class RoundedLinear(Rounded):
    def __init__(self, inputs: int, results: int, limit: int = LARGEST_WEIGHT) -> None:
        super().__init__(results, inputs, limit)
        self.bias = nn.Parameter(torch.zeros(results))

    def forward(self, states: Tensor) -> Tensor:
        weight = _StraightThrough.apply(self.weight, self.whole().mul_(self.steps))
        return functional.linear(states, weight, self.bias)


class Shape(NamedTuple):
    """`stages` gives the number of layers read by the end of each stage."""

    vocabulary: int
    stages: Sequence[int]
    width: int = 384
    inner: int = 1536
    heads: int = 12


class Layer(nn.Module):  # type: ignore[misc]
    """One layer of BERT."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.query, self.key, self.value, self.attended = (
            RoundedLinear(shape.width, shape.width) for _ in range(4)
        )
        self.widen = RoundedLinear(shape.width, shape.inner)
        self.narrow = RoundedLinear(shape.inner, shape.width)
        self.first_norm, self.second_norm = (nn.LayerNorm(shape.width, 1e-12) for _ in range(2))
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        query, key, value = (
            part(states).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for part in (self.query, self.key, self.value)
        )
        # PyTorch's own attention learns from short texts at a fraction of this speed.
        with torch.autocast("cpu", enabled=False):
            scores = query.float() @ key.float().mT / query.shape[-1] ** 0.5
            attended = (scores - 1e4 * ~mask[:, None, None]).softmax(-1) @ value.float()
        attended = self.attended(attended.transpose(1, 2).flatten(2))
        states = self.first_norm(states + self.dropout(attended))
        narrowed = self.narrow(functional.gelu(self.widen(states)))
        return self.second_norm(states + self.dropout(narrowed))


class EarlyExit(nn.Module):  # type: ignore[misc]
    """Guesses the last stage's answer. Low layers keep a word's meaning in its own state, so
    each state is read before the strongest responses are pooled."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.responses = nn.Linear(width, _EXIT_WIDTH)
        self.hidden = nn.Linear(width + _EXIT_WIDTH, _EXIT_WIDTH)
        self.head = nn.Linear(_EXIT_WIDTH, outputs.ENCODER_WIDTH)
        nn.init.constant_(self.head.bias, _FIRST_LOGIT)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        strongest = (self.responses(states).relu() * mask[..., None]).amax(1)
        return self.head(self.hidden(torch.cat([_mean(states, mask), strongest], 1)).relu())


class EncoderNetwork(nn.Module):  # type: ignore[misc]
    """BERT with a linear head on its mean state. The word vectors do not learn."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.words = Rounded(shape.vocabulary, shape.width, LARGEST_BYTE).requires_grad_(False)
        self.positions = nn.Buffer(torch.zeros(outputs.MOST_TOKENS + 2, shape.width))
        self.norm = nn.LayerNorm(shape.width, 1e-12).requires_grad_(False)
        self.layers = nn.ModuleList(Layer(shape) for _ in range(shape.stages[-1]))
        self.exits = nn.ModuleList(EarlyExit(shape.width) for _ in shape.stages[:-1])
        self.head = nn.Linear(shape.width, outputs.ENCODER_WIDTH)
        nn.init.constant_(self.head.bias, _FIRST_LOGIT)

    def forward(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        """The logits after each stage."""
        states, logits = self.norm(self.words(ids) + self.positions[: ids.shape[1]]), []
        states = functional.dropout(states, _DROPOUT, self.training)
        for stage, (first, end) in enumerate(pairwise([0, *self.shape.stages])):
            for layer in self.layers[first:end]:
                states = layer(states, mask)
            if stage < len(self.exits):
                logits.append(self.exits[stage](states, mask))
        return [*logits, self.head(_mean(states, mask))]


class GateNetwork(nn.Module):  # type: ignore[misc]
    """One convolution over word pieces, its strongest responses, and a small head."""

    def __init__(self, vocabulary: int, width: int = 64, filters: int = 256) -> None:
        super().__init__()
        self.embedding = Rounded(vocabulary, width, LARGEST_BYTE)
        self.filters = RoundedLinear(outputs.GATE_SPAN * width, filters, LARGEST_BYTE)
        self.hidden = nn.Linear(filters, filters // 2)
        self.head = nn.Linear(filters // 2, outputs.SENTENCE_WIDTH)

    def forward(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        vectors = self.embedding(ids) * mask[..., None]
        margin = outputs.GATE_SPAN // 2
        padded = functional.pad(vectors, (0, 0, margin, margin))
        spans = torch.cat([padded[:, n : n + ids.shape[1]] for n in range(outputs.GATE_SPAN)], 2)
        strongest = (self.filters(spans).relu() * mask[..., None]).max(1).values
        return [self.head(self.hidden(strongest).relu())]


def _mean(states: Tensor, mask: Tensor) -> Tensor:
    return (states * (mask / mask.sum(1, keepdim=True))[..., None]).sum(1)
