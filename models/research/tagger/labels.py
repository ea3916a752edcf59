"""Labels for the encoder's outputs, and the targets that they set.

A label gives a range of probabilities, and the target is the nearest to the network's own earlier
answer. So a short training adds what is new, and forgets little.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fortnight.models.research.data.labelled import Labelled
from fortnight.models.tagger.outputs import CRISIS, DANGER, SUICIDALITY

Labels = NDArray[np.int8]
Scores = NDArray[np.float32]

# In rising order of evidence, so that a passage takes the greatest of its sentences' labels.
NO, HOLD, IN_CONTEXT, MAYBE, YES, FREE = range(6)
_RANGES = np.array(
    [(0, 0.015), (0, 1), (0.08, 0.9), (0.25, 0.7), (0.975, 1), (np.nan, np.nan)], np.float32
)


def targets(labels: Labels, earlier: Scores) -> Scores:
    """NaN where any answer will do."""
    return np.clip(earlier, _RANGES[labels, 0], _RANGES[labels, 1])


def for_both_readings(labels: Labels) -> Labels:
    """A sentence's labels, then the same again for the text read as a passage."""
    return np.concatenate([labels, labels[DANGER]])


def of_text(item: Labelled, real: bool) -> Labels:
    flags = np.array(item.flags)
    labels = np.where(flags, FREE if item.unsure else YES, NO).astype(np.int8)
    if item.unsure and not flags.any():
        labels[:] = HOLD
    # A label lists what must be found, so other symptoms may be there too.
    if real or item.symptoms:
        labels[:SUICIDALITY][~flags[:SUICIDALITY]] = HOLD
    return labels


def of_passage(sentences: Sequence[Labelled], is_whole_post: bool) -> Labels:
    """What needs context counts in the whole post, or beside a sentence that is plain by itself."""
    labels: Labels = np.max([_of_sentence(sentence) for sentence in sentences], axis=0)
    if len(sentences) > 1:
        labels[labels == HOLD] = NO
    if is_whole_post or (labels[DANGER] == YES).any():
        labels[labels == IN_CONTEXT] = YES
    return labels


def _of_sentence(item: Labelled) -> Labels:
    flags = np.array(item.flags)
    labels = np.where(flags, IN_CONTEXT if item.needs_context else YES, NO).astype(np.int8)
    if item.unsure:
        # The doubt is about the gravest part: `DX?` is surely suicidality, and may be a crisis.
        first = CRISIS if item.acute else 0
        labels[first:][flags[first:]] = MAYBE
    if item.needs_context and item.concern:
        # Alone, another's pasted words would read as the writer's own.
        labels[~flags] = HOLD
    return labels
