"""The loop that fits an encoder or a gate, on the CPU."""

import logging
import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fortnight.models.research.tagger.labels import Scores
from fortnight.models.tagger.outputs import MOST_TOKENS
from fortnight.models.tagger.wordpieces import ID_TYPE, WordPieces

log = logging.getLogger(__name__)

_WARM_UP = 0.05
_EARLY_EXIT_WEIGHT = 0.3
_HEAD_SPEED = 15
_REPORTS = 10
# Without the processor's help, bfloat16 is slower than float32.
_HAS_BFLOAT16 = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16", "bf16")))


class Tokens:
    """Texts as the ids that the run time gives them, served in batches of like length."""

    def __init__(self, pieces: WordPieces, texts: Sequence[str]) -> None:
        most = MOST_TOKENS * ID_TYPE.itemsize
        rows = [pieces.start + pieces.ids(text)[:most] + pieces.end for text in texts]
        self.lengths = np.array(list(map(len, rows))) // ID_TYPE.itemsize
        self._ids = np.frombuffer(b"".join(rows), ID_TYPE).astype(np.int64)
        self._starts = np.cumsum(self.lengths) - self.lengths

    def batches(self, size: int, random: np.random.Generator) -> list[NDArray[np.int64]]:
        """Row numbers, about `size` tokens to a batch."""
        order = np.argsort(self.lengths * random.uniform(0.95, 1.05, len(self.lengths)))
        batch_of = np.cumsum(self.lengths[order]) // size
        batches = np.split(order, np.flatnonzero(np.diff(batch_of)) + 1)
        return [batches[at] for at in random.permutation(len(batches))]

    def padded(self, rows: NDArray[np.int64]) -> tuple[Tensor, Tensor]:
        places = np.arange(self.lengths[rows].max())
        mask = places < self.lengths[rows, None]
        ids = self._ids[(self._starts[rows, None] + places) * mask]
        return torch.from_numpy(ids), torch.from_numpy(mask)


class Schedule(NamedTuple):
    """The learning rate falls to zero with the epochs or the minutes, whichever run out first."""

    learning_rate: float
    batch_tokens: int
    epochs: int = 1
    positive_weight: float = 1.0
    minutes: float = math.inf


def fit(network: nn.Module, tokens: Tokens, targets: Scores, plan: Schedule, seed: int) -> None:
    """`targets` are probabilities, or NaN where nothing is known.

    An encoder's early stages learn to give its last stage's answer.
    """
    random = np.random.default_rng(seed)
    batches = [b for _ in range(plan.epochs) for b in tokens.batches(plan.batch_tokens, random)]
    optimiser = _optimiser(network)
    weight = torch.tensor(plan.positive_weight)
    # Dividing by a batch's own rows would make each long text count for more than a short one.
    usual_rows = plan.batch_tokens / tokens.lengths.mean()
    started, recent = time.monotonic(), []
    for step, rows in enumerate(batches):
        done = max((step + 0.5) / len(batches), (time.monotonic() - started) / 60 / plan.minutes)
        if done >= 1:
            break
        for group in optimiser.param_groups:
            group["lr"] = group["speed"] * plan.learning_rate * min(done / _WARM_UP, 1 - done)
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            *early, last = (logits.float() for logits in network(*tokens.padded(rows)))
        target = torch.from_numpy(targets[rows])
        losses = cross_entropy(last, target.nan_to_num(), reduction="none", pos_weight=weight)
        loss = (losses * target.isfinite()).sum()
        recent.append(loss.item() / usual_rows)
        for logits in early:
            loss += _EARLY_EXIT_WEIGHT * cross_entropy(
                logits, last.detach().sigmoid(), reduction="sum"
            )
        (loss / usual_rows).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        if len(recent) > len(batches) / _REPORTS:
            log.info("%.0f%% done, loss %.3f", 100 * done, np.mean(recent))
            recent.clear()


def _optimiser(network: nn.Module) -> torch.optim.Optimizer:
    """An encoder's heads are small and may be new, so they learn faster than its layers."""
    has_layers = hasattr(network, "layers")
    groups: dict[int, list[Tensor]] = {}
    for name, values in network.named_parameters():
        if values.requires_grad:
            is_head = has_layers and not name.startswith("layers")
            groups.setdefault(_HEAD_SPEED if is_head else 1, []).append(values)
    return torch.optim.Adam(
        [{"params": group, "speed": speed} for speed, group in groups.items()], fused=True
    )
