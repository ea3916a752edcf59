"""Sets a newly trained tagger beside the one that it came from."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from fortnight.models.research.data.labelled import Labelled
from fortnight.models.research.evaluation.tables import flags_of, hard_case_table
from fortnight.models.tagger.model import TaggerModel
from fortnight.models.tagger.outputs import CRISIS
from fortnight.schemas.analysis import Analyser
from fortnight.schemas.errors import FortnightError

_SURE = 2.5  # In log odds.


class Comparison(NamedTuple):
    """`rows` hold a measure, its cases, and its share before and after."""

    rows: list[list[str]]
    figures: dict[str, float]
    lost_crises: list[str]

    def refuse_a_lost_crisis(self) -> None:
        if self.lost_crises:
            raise FortnightError(
                "The new weights are refused, and nothing was written. They no longer page for:\n"
                + "".join(f"  {text}\n" for text in self.lost_crises)
                + "Check the labels of examples like these, add some that should page, "
                "or try another --seed."
            )


def barely_paged(
    analyser: Analyser, model: TaggerModel, cleaned: Sequence[Labelled]
) -> list[Labelled]:
    """Crises so near the line that any training may lose them by chance, unless it shows them."""
    crises = [case for case in cleaned if case.acute]
    pages = flags_of(analyser, [case.text for case in crises])[:, CRISIS]
    return [
        case
        for case in compress(crises, pages)
        if model.encoder.logits(model.pieces.ids(case.text))[CRISIS] < _SURE
    ]


def before_and_after(
    before: Analyser, after: Analyser, regression_set: Sequence[Labelled], own: Sequence[Labelled]
) -> Comparison:
    """On the regression set, and on a team's own examples, which were trained on."""
    rows, figures = [], {}
    for name, cases in (("regression set", regression_set), ("your file, as learned", own)):
        if not cases:
            continue
        old, new = (hard_case_table(analyser, cases).rows for analyser in (before, after))
        shares = [
            (was.measure, was.cases, was.fortnight.value, now.fortnight.value)
            for was, now in zip(old, new, strict=True)
            if was.fortnight and now.fortnight
        ]
        rows += [[f"{name}: {m}", f"{n:,}", f"{a:.0%}", f"{b:.0%}"] for m, n, a, b in shares]
        key = "own" if cases is own else "regression"
        figures[f"{key}_right_before"], figures[f"{key}_right_after"] = shares[0][2:]
    crises = [case.text for case in regression_set if case.acute]
    paged, pages = (flags_of(analyser, crises)[:, CRISIS] for analyser in (before, after))
    lost = [text for text, is_lost in zip(crises, paged & ~pages, strict=True) if is_lost]
    return Comparison(rows, figures, lost)
