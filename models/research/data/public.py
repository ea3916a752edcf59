"""Reads the public sets from a data folder. Nothing in them is committed."""

import csv
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal

from fortnight.schemas.errors import FortnightError

Split = Literal["dev", "test"]

Part = Literal["train", "dev", "test"]

# Each of these is cut into parts by the hash of one column, so that no group lies in two.
_DIVIDED = {
    "reddit-everyday": ("reddit/everyday.csv", "community"),
    "reddit-distress": ("reddit/distress.csv", "text"),
    "dota": ("dota/chat.csv", "match"),
    "psytar": ("psytar/sentences.csv", "review"),
}
_OTHER_LANGUAGES = {
    "spanish": ("languages/spanish.csv", "text"),
    "chinese": ("languages/chinese.csv", "text"),
    "tweets": ("languages/everyday.csv", "text"),
}
_PARTS: tuple[Part, ...] = ("dev", "test", "train", "train", "train")

TRAINING_SOURCES = ("depsign", "goemotions", "sad", "gitter", *_DIVIDED)
HELD_OUT_SOURCES = ("dsd", "cssrs-posts")
SPLITS: tuple[Split, ...] = ("dev", "test")


def post_key(post: str) -> str:
    return hashlib.sha256(post.encode()).hexdigest()[:12]


def split_of(post: str) -> Split:
    return SPLITS[int(post_key(post), 16) % 2]


@cache
def posts(data_dir: Path, source: str) -> dict[str, str]:
    """A source's posts by key. Of the chat and the divided sources, only the part for training."""
    return {post_key(post): post for post in _texts(data_dir, source) if post}


def post(data_dir: Path, source: str, key: str) -> str:
    if (text := posts(data_dir, source).get(key)) is None:
        raise FortnightError(f"{data_dir} holds another version of {source} than was labelled.")
    return text


def rows_in(data_dir: Path, source: str, part: Part) -> list[dict[str, str]]:
    file, column = (_DIVIDED | _OTHER_LANGUAGES)[source]
    rows = _table(data_dir / file)
    return [row for row in rows if _PARTS[int(post_key(row[column]), 16) % len(_PARTS)] == part]


def columbia_posts(data_dir: Path, split: Split) -> list[tuple[str, int]]:
    """Each post with its rating on the Columbia scale."""
    rows = _table(data_dir / "cssrs-posts" / "posts.csv")
    return [(r["content"], int(r["severity"])) for r in rows if split_of(r["content"]) == split]


def everyday_posts(data_dir: Path, split: Split) -> list[str]:
    """Comments that the tagger never trained on."""
    return _comments(data_dir, split)


def chat_rows(data_dir: Path) -> Iterator[dict[str, str]]:
    return _table(data_dir / "chat" / "posts.csv")


def existing(path: Path) -> Path:
    if not path.is_file():
        raise FortnightError(
            f"{path} is missing; docs/model-card.md lists the data folder's files."
        )
    return path


def _texts(data_dir: Path, source: str) -> list[str]:
    match source:
        case "depsign":
            files = (data_dir / "depsign" / f"original_{part}.tsv" for part in SPLITS)
            return [list(row.values())[1] for file in files for row in _table(file, "\t")]
        case "dsd":
            return [r["text"] for r in _table(data_dir / "dsd" / "Reddit_depression_dataset.csv")]
        case "cssrs-posts":
            return [post for split in SPLITS for post, _ in columbia_posts(data_dir, split)]
        case "goemotions":
            return _comments(data_dir, "train")
        case "gitter":
            rows = chat_rows(data_dir)
            return [row["text"] for row in rows if int(row["author"][1:]) % 4 == 0]
        case "sad":
            return _stress_sentences(data_dir / "sad" / "SAD_v1.xlsx")
    return [row["text"] for row in rows_in(data_dir, source, "train")]


def _table(path: Path, separator: str = ",") -> Iterator[dict[str, str]]:
    with existing(path).open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file, delimiter=separator)


def _comments(data_dir: Path, part: str) -> list[str]:
    with existing(data_dir / "goemotions" / f"{part}.tsv").open(encoding="utf-8") as file:
        return [line.partition("\t")[0] for line in file]


def _stress_sentences(path: Path) -> list[str]:
    import openpyxl

    header, *rows = openpyxl.load_workbook(existing(path), read_only=True).worksheets[0].values
    return [str(row[header.index("sentence")] or "") for row in rows]
