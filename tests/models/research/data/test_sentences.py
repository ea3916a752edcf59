import csv
import re
from pathlib import Path

import pytest

from fortnight.models.research.data import public, sentences
from fortnight.schemas.errors import FortnightError

DATA = Path(sentences.__file__).parent


def test_labels_hold_hashes_and_spans_but_no_text():
    row = re.compile(r"[a-z-]+\t[0-9a-f]{12}\t\d+\t\d+\t[-MAESPFWCDXTUO?]+")
    for name in ("sentences", "passages", "mined", "everyday"):
        _, *lines = (DATA / "labels" / f"{name}.tsv").read_text().splitlines()
        assert lines
        assert all(map(row.fullmatch, lines))


@pytest.mark.parametrize("folder", ["written", "written-posts", "hard_cases"])
def test_made_up_examples_are_well_formed(folder):
    lines = [
        line
        for path in (DATA / folder).glob("*.tsv")
        for line in path.read_text().split("\n")[1:-1]
    ]
    row = re.compile(r"[^\t]+\t(-|[MAESPFWCDXTUO]+)(!X)?\??\t[^\t]+")
    assert [line for line in lines if not row.fullmatch(line)] == []
    assert len(sentences.made_up(folder)) == len(lines) > 0


def test_a_posts_sentences_share_its_split(tmp_path, monkeypatch):
    posts = [f"Post {n} begins. Post {n} ends. Maybe {n}." for n in range(10)]
    labels = [(0, 14, "M"), (15, 27, "-"), (28, 36, "M?")]
    spans = [("dsd", public.post_key(post), *label) for post in posts for label in labels]
    files = {
        "dsd/Reddit_depression_dataset.csv": [["text"], *zip(posts)],
        "cssrs-posts/posts.csv": [["content", "severity"]],
        "labels/sentences.tsv": [["source", "post", "start", "end", "codes"], *spans],
    }
    for name, rows in files.items():
        (tmp_path / name).parent.mkdir()
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file, delimiter="\t" if name.endswith("tsv") else ",").writerows(rows)
    monkeypatch.setattr(sentences, "_HERE", tmp_path)

    for split, found in sentences.held_out_sentences(tmp_path).items():
        numbers = [n for n, post in enumerate(posts) if public.split_of(post) == split]
        assert numbers
        assert {item.text for item in found} == {
            f"Post {n} {word}." for n in numbers for word in ("begins", "ends")
        }


def test_a_missing_set_is_named(tmp_path):
    with pytest.raises(FortnightError, match=r"Reddit_depression_dataset\.csv is missing"):
        sentences.held_out_sentences(tmp_path)
