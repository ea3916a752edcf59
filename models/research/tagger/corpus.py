"""Gathers what the tagger learns from, leaving out whatever it is scored on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from fortnight.models.research.data import public, sentences
from fortnight.models.research.data.labelled import Labelled
from fortnight.models.research.data.posts import Post, made_up_posts, real_posts
from fortnight.models.research.data.sentences import split_sentences
from fortnight.models.research.data.templates import filled_frames

_LONGEST_SENTENCE = 300
_LONGEST_PASSAGE = 450
# Short sentences such as "I want to die" recur between authors, and leak nothing.
_DISTINCTIVE_LETTERS = 20
_CHATTER_SOURCES = ("goemotions", "gitter", "dota")
_EVERYDAY_SOURCES = (*_CHATTER_SOURCES, "reddit-everyday")


@dataclass(frozen=True)
class Corpus:
    # Made up, by a writer or by filling frames.
    written: list[Labelled]
    templated: list[Labelled]
    written_posts: list[Post] = field(default_factory=list)
    # Real and model-labelled, sentence by sentence.
    posts: list[Post] = field(default_factory=list)
    # Real, with symptoms coded by people.
    coded: list[Labelled] = field(default_factory=list)
    # Real and model-labelled: sentences for symptoms and a crisis, passages for suicidality and a
    # crisis, and what an earlier tagger got wrong or doubted for every sign of a life at risk.
    sentences: list[Labelled] = field(default_factory=list)
    passages: list[Labelled] = field(default_factory=list)
    mined: list[Labelled] = field(default_factory=list)
    # Sentences of ordinary communities in which it saw any symptom, model-labelled for all.
    lookalikes: list[Labelled] = field(default_factory=list)
    # Real and unlabelled: sentences and passages of ordinary communities, and of support forums.
    everyday: list[str] = field(default_factory=list)
    distressed: list[str] = field(default_factory=list)


def gather(data_dir: Path | None, clean: Callable[[str], str], seed: int) -> Corpus:
    """Without a data folder, only the examples that come with Fortnight."""
    scored, random = _scored_fingerprints(data_dir, clean), Random(seed)

    def usable(items: Iterable[Labelled]) -> list[Labelled]:
        # One source puts a colon between a post's title and its body.
        cleaned = (replace(item, text=clean(item.text).replace(" : ", "\n")) for item in items)
        return [item for item in cleaned if item.text and is_unseen(item.text, scored)]

    def usable_posts(posts: Iterable[Post]) -> list[Post]:
        return list(filter(None, map(usable, posts)))

    def posts_of(folder: Path, source: str) -> list[list[str]]:
        posts = map(clean, public.posts(folder, source).values())
        return [split_sentences(post) for post in posts if is_unseen(post, scored)]

    short = usable(sentences.made_up("written"))
    written = short + usable(sentences.made_up("written-posts"))
    if not data_dir:
        return Corpus(
            written, usable(filled_frames(short, [], random)), usable_posts(made_up_posts())
        )
    posts = {source: posts_of(data_dir, source) for source in public.TRAINING_SOURCES}
    chatter = [post[0][:100] for source in _CHATTER_SOURCES for post in posts[source]]
    mined = usable(sentences.training_spans(data_dir, "mined"))
    # A mined label overrules any other, such as a coder's for a denied or relieved symptom.
    overruled = {sentences.fingerprint(item.text) for item in mined}

    def unless_mined(items: Iterable[Labelled]) -> list[Labelled]:
        return [item for item in usable(items) if sentences.fingerprint(item.text) not in overruled]

    def texts_of(sources: Iterable[str]) -> list[str]:
        chosen = (post for source in sources for post in posts[source])
        return sorted({text for post in chosen for text in _readings(post, random)})

    # Hindi in Latin letters is not told from English, so this tagger reads it.
    tweets = public.rows_in(data_dir, "tweets", "train")
    hindi = [Labelled(row["text"]) for row in tweets if row["language"] == "hindi"]
    return Corpus(
        written,
        usable(filled_frames(short, chatter, random)),
        usable_posts(made_up_posts()),
        usable_posts(real_posts(data_dir)),
        unless_mined(sentences.coded_by_people(data_dir, "train")),
        unless_mined(sentences.training_spans(data_dir, "sentences")),
        unless_mined(sentences.training_spans(data_dir, "passages")),
        mined + usable(hindi),
        usable(sentences.training_spans(data_dir, "everyday")),
        texts_of(_EVERYDAY_SOURCES),
        texts_of(source for source in posts if source not in _EVERYDAY_SOURCES),
    )


def _scored_fingerprints(data_dir: Path | None, clean: Callable[[str], str]) -> set[str]:
    hard = {sentences.fingerprint(clean(case.text)) for case in sentences.made_up("hard_cases")}
    if not data_dir:
        return hard
    held_out = {
        sentences.fingerprint(part)
        for source in public.HELD_OUT_SOURCES
        for post in public.posts(data_dir, source).values()
        for part in split_sentences(clean(post))
    }
    return hard | {letters for letters in held_out if len(letters) >= _DISTINCTIVE_LETTERS}


def is_unseen(text: str, scored: set[str]) -> bool:
    """One shared sentence in a long post is chance; a quarter of them is a repost."""
    parts = split_sentences(text)
    shared = sum(sentences.fingerprint(part) in scored for part in parts)
    return 4 * shared < len(parts) and sentences.fingerprint(text) not in scored


def _readings(post: Sequence[str], random: Random) -> Iterable[str]:
    """Each sentence, and some passages."""
    yield from (sentence[:_LONGEST_SENTENCE] for sentence in post)
    for start in range(0, len(post) - 1, 4):
        yield " ".join(post[start : start + random.randint(2, 6)])[:_LONGEST_PASSAGE]
