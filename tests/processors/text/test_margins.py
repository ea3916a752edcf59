from types import SimpleNamespace

import numpy as np
import pytest

from fortnight.models.tagger.model import TaggerModel
from fortnight.models.tagger.outputs import ATTEMPT, CRISIS, ENCODER_WIDTH, SENTENCE_WIDTH
from fortnight.processors.text.margins import Margins

THRESHOLDS = TaggerModel().thresholds
STAGES = len(THRESHOLDS.plain_beyond) + 1
SLEEP = 3


def read(column, logit, gates_margin):
    """Every stage gives `logit`. Returns the column's margin, and how many stages were run."""
    logits, gate, run = np.full(ENCODER_WIDTH, -5.0), np.full(SENTENCE_WIDTH, -5.0), []
    logits[column], gate[column] = logit, gates_margin
    encoder = SimpleNamespace(stages=lambda _: (run.append(n) or logits for n in range(STAGES)))
    margins = Margins(SimpleNamespace(thresholds=THRESHOLDS, encoder=encoder))
    return margins.of_sentence(b"", gate, np.ones(SENTENCE_WIDTH, bool))[column], len(run)


def test_a_plain_no_stops_at_once_and_a_plain_symptom_a_little_later():
    assert read(SLEEP, -5, 0.5) == (-5, 1)
    margin, stages = read(SLEEP, 5, 5)
    assert margin > 0 and 1 < stages < STAGES


@pytest.mark.parametrize("column", [CRISIS, ATTEMPT])
def test_whatever_may_page_is_read_to_the_end(column):
    assert read(column, 9, 9)[1] == STAGES


def test_a_sure_gate_tips_a_doubtful_attempt_but_overrules_no_plain_denial():
    assert read(ATTEMPT, -1, 1)[0] < 0 < read(ATTEMPT, -1, 9)[0]
    assert read(ATTEMPT, -5, 9)[0] < 0
