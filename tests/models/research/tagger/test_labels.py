import numpy as np
import pytest

from fortnight.models.research.data.labelled import Labelled
from fortnight.models.research.tagger import labels
from fortnight.models.research.tagger.labels import HOLD, IN_CONTEXT, MAYBE, NO, YES
from fortnight.models.tagger.outputs import CRISIS, SUICIDALITY


@pytest.mark.parametrize(
    ("codes", "is_whole_post", "expected"),
    [
        ("- M", True, [NO, NO]),
        ("DX~", False, [IN_CONTEXT, IN_CONTEXT]),
        ("M DX~", False, [IN_CONTEXT, IN_CONTEXT]),
        ("M DX~", True, [YES, YES]),
        ("D DX~", False, [YES, YES]),
        ("DX?", False, [YES, MAYBE]),
        ("D? -", True, [MAYBE, NO]),
        ("U~", False, [HOLD, HOLD]),
        ("U U~", False, [NO, NO]),
    ],
)
def test_a_passage_is_labelled_from_its_sentences(codes, is_whole_post, expected):
    sentences = [Labelled.from_codes("", code) for code in codes.split()]
    assert labels.of_passage(sentences, is_whole_post)[[SUICIDALITY, CRISIS]].tolist() == expected


def test_a_target_moves_only_as_far_as_its_label_asks():
    given = np.array([YES, YES, NO, NO, HOLD, MAYBE], np.int8)
    earlier = np.array([0.3, 0.999, 0.3, 0.001, 0.3, 0.01], np.float32)
    assert labels.targets(given, earlier) == pytest.approx([0.975, 0.999, 0.015, 0.001, 0.3, 0.25])
