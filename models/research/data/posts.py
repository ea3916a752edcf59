"""Whole posts with a label for each sentence, so that any passage of them has one too."""

import re
from collections.abc import Iterator
from pathlib import Path

from fortnight.models.research.data import public, sentences
from fortnight.models.research.data.labelled import Labelled

Post = list[Labelled]

_HERE = Path(__file__).parent
_CODES_AT_THE_END = re.compile(r" \{(.+)\}$")


def real_posts(data_dir: Path) -> Iterator[Post]:
    """A row of labels holds a code for each sentence that `split_sentences` finds."""
    for row in sentences.table_rows(_HERE / "labels" / "posts.tsv"):
        parts = sentences.split_sentences(public.post(data_dir, row["source"], row["post"]))
        yield list(map(Labelled.from_codes, parts, row["codes"].split()))


def made_up_posts() -> Iterator[Post]:
    """Sentences are parted by ` | `, and one that shows something ends in its {codes}."""
    for path in sorted((_HERE / "written-by-sentence").glob("*.tsv")):
        for row in sentences.table_rows(path):
            parts = (_CODES_AT_THE_END.split(part) for part in row["text"].split(" | "))
            yield [Labelled.from_codes(text, "".join(codes)) for text, *codes in parts]
