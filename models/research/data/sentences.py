"""Labelled sentences and passages: real ones, found again by hash and span, and made-up ones."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from fortnight.models.research.data import public
from fortnight.models.research.data.labelled import Labelled
from fortnight.schemas.symptoms import Symptom

_HERE = Path(__file__).parent
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+| : ")


def held_out_sentences(data_dir: Path) -> dict[public.Split, list[Labelled]]:
    """Sentences of the sources never trained on, halved by post. Unsure ones are left out."""
    halves: dict[public.Split, list[Labelled]] = {split: [] for split in public.SPLITS}
    for source in public.HELD_OUT_SOURCES:
        for post, sentence in _spans(data_dir, "sentences", source):
            if not sentence.unsure:
                halves[public.split_of(post)].append(sentence)
    return halves


def training_spans(data_dir: Path, name: str) -> list[Labelled]:
    """The training sources' texts in one file of `labels`.

    `sentences` has every label, as has `everyday`, for what an earlier tagger saw in ordinary
    communities. The others have only those about a life at risk: `passages` for short posts as a
    whole, and `mined` for what an earlier tagger got wrong or doubted.
    """
    sources = public.TRAINING_SOURCES
    return [item for source in sources for _, item in _spans(data_dir, name, source)]


def coded_by_people(data_dir: Path, part: public.Part) -> list[Labelled]:
    """Sentences of reviews of antidepressants."""
    return [
        Labelled(row["text"], frozenset(map(Symptom, re.findall(r"\w+", row["labels"]))))
        for row in public.rows_in(data_dir, "psytar", part)
    ]


def made_up(folder: str, name: str = "*") -> list[Labelled]:
    """The examples in `written`, `written-posts` or `hard_cases`."""
    return [
        Labelled.from_codes(row["text"], row["expect"], row["kind"])
        for path in sorted((_HERE / folder).glob(f"{name}.tsv"))
        for row in table_rows(path)
    ]


def hard_cases(split: public.Split) -> list[Labelled]:
    """The English ones. The dev split is also the regression set of `fortnight train`."""
    return [*made_up("hard_cases", split), *made_up("hard_cases", f"emergencies-{split}")]


def split_sentences(text: str) -> list[str]:
    """Labels count these sentences, so this cannot follow changes to the run time's splitter."""
    return [part for part in _SENTENCE_END.split(text) if part]


def fingerprint(text: str) -> str:
    """Equal for texts that differ only in case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", text.lower())


def _spans(data_dir: Path, name: str, source: str) -> Iterator[tuple[str, Labelled]]:
    for row in table_rows(_HERE / "labels" / f"{name}.tsv"):
        if row["source"] != source:
            continue
        post = public.post(data_dir, source, row["post"])
        text = " ".join(post[int(row["start"]) : int(row["end"])].split())
        yield post, Labelled.from_codes(text, row["codes"], source)


def table_rows(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
