"""What the encoder is shown, and how often."""

import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fortnight.models.research.data.labelled import Labelled
from fortnight.models.research.data.posts import Post
from fortnight.models.research.data.sentences import fingerprint, split_sentences
from fortnight.models.research.tagger import labels, noise
from fortnight.models.research.tagger.corpus import Corpus
from fortnight.models.research.tagger.labels import HOLD, NO, Labels, Scores
from fortnight.models.tagger.outputs import (
    ATTEMPT,
    CRISIS,
    ENCODER_WIDTH,
    PASSAGE,
    SENTENCE_WIDTH,
    Logits,
)

# A lesson whose earlier answer is further than this from its target is wrong.
_WRONG_BY = 0.2
_PASSAGE_LABELS = range(PASSAGE.start, PASSAGE.start + 2)
_LONGEST_RUN_ON = 200
_PASSAGE_CHARACTERS = (150, 550)
_RETYPED_SHARE = 0.25
_FEWEST_OWN = 100


class Copies(NamedTuple):
    """How often a lesson is shown, on average, by whether the earlier answer to it was right."""

    if_right: float
    if_wrong: float


_OWN, _WRITTEN, _TEMPLATED, _MINED = Copies(4, 12), Copies(1.3, 3), Copies(0.6, 3), Copies(1.3, 4)
_HELD, _HARMLESS = Copies(1, 1), Copies(1, 4)
# A real text's label is more often mistaken, most of all where the network disagrees with it.
_REAL = Copies(0.7, 2)
_WRITTEN_PASSAGE, _REAL_PASSAGE = Copies(1, 3), Copies(0.4, 1.5)
# This share of its copies is enough for a real text that plainly shows nothing.
_PLAIN_SHARE, _PLAINLY_NOTHING = 0.3, 0.05


class Lesson(NamedTuple):
    """`labels` has one for each of the encoder's outputs."""

    text: str
    labels: Labels
    copies: Copies


def labelled_lessons(corpus: Corpus, random: Random) -> list[Lesson]:
    lessons = [
        *(lesson for item in corpus.written for lesson in _of_text(item, _WRITTEN, random)),
        *(lesson for item in corpus.templated for lesson in _of_text(item, _TEMPLATED, random)),
        *(lesson for item in corpus.mined for lesson in _of_text(item, _MINED, random, real=True)),
        *(lesson for item in corpus.lookalikes for lesson in _of_text(item, _MINED, random)),
        *(_partly_labelled(item, range(CRISIS), _MINED) for item in corpus.coded),
        *(_partly_labelled(item, range(ATTEMPT), _REAL) for item in corpus.sentences),
        *(_partly_labelled(item, _PASSAGE_LABELS, _REAL_PASSAGE) for item in corpus.passages),
    ]
    for post in corpus.written_posts:
        lessons += _of_post(post, _WRITTEN, _WRITTEN_PASSAGE, random)
    for post in corpus.posts:
        lessons += _of_post(post, _REAL, _REAL_PASSAGE, random)
    return lessons


def own_lessons(own: Sequence[Labelled], random: Random) -> list[Lesson]:
    """A team's examples are few, so they are shown most."""
    return [lesson for item in enough_of(own) for lesson in _of_text(item, _OWN, random)]


def enough_of(own: Sequence[Labelled]) -> list[Labelled]:
    """A handful would be lost among the rest, so it is repeated."""
    return list(own) * math.ceil(_FEWEST_OWN / max(len(own), 1))


def unlabelled_lessons(
    texts: Sequence[str], labelled: Sequence[Lesson], harmless: bool
) -> list[Lesson]:
    """`harmless` texts hold no emergency, and their sentences show nothing: the few that do were
    found by mining, and labelled."""
    taught = {fingerprint(lesson.text) for lesson in labelled}
    held = np.full(ENCODER_WIDTH, HOLD, np.int8)
    untaught = (text for text in texts if fingerprint(text) not in taught)
    if not harmless:
        return [Lesson(text, held, _HELD) for text in untaught]
    nothing = np.full(ENCODER_WIDTH, NO, np.int8)
    held[CRISIS:SENTENCE_WIDTH] = held[PASSAGE.start + 1 :] = NO
    return [
        Lesson(text, held if len(split_sentences(text)) > 1 else nothing, _HARMLESS)
        for text in untaught
    ]


def exercises(
    lessons: Sequence[Lesson], earlier: Logits, random: Random
) -> tuple[list[str], Scores]:
    """Texts and their targets, given the encoder's `earlier` answer to each lesson."""
    answers = expit(earlier).astype(np.float32)
    targets = labels.targets(np.stack([lesson.labels for lesson in lessons]), answers)
    wrong = (np.abs(targets - answers) > _WRONG_BY).any(axis=1)
    plain = answers.max(axis=1) < _PLAINLY_NOTHING
    texts, rows = [], []
    for row, (text, _, copies) in enumerate(lessons):
        share = _PLAIN_SHARE if plain[row] and copies in (_REAL, _REAL_PASSAGE) else 1
        count = copies.if_wrong if wrong[row] else share * copies.if_right
        for copy in range(int(count + random.random())):
            is_retyped = copy % 2 or random.random() < _RETYPED_SHARE
            texts.append(noise.retyped(text, random) if is_retyped else text)
            rows.append(row)
    return texts, targets[rows]


def _partly_labelled(item: Labelled, columns: range, copies: Copies) -> Lesson:
    given = np.full(ENCODER_WIDTH, HOLD, np.int8)
    if not item.unsure:
        flags = labels.for_both_readings(np.array(item.flags, np.int8))
        given[columns] = np.where(flags, labels.YES, NO)[columns]
    return Lesson(item.text, given, copies)


def _of_text(
    item: Labelled, copies: Copies, random: Random, real: bool = False
) -> Iterator[Lesson]:
    """A short passage is also shown without its stops, which must not change its meaning."""
    given = labels.for_both_readings(labels.of_text(item, real))
    yield Lesson(item.text, given, copies)
    parts = split_sentences(item.text)
    if len(parts) > 1 and len(item.text) <= _LONGEST_RUN_ON and random.random() < 0.3:
        yield Lesson(noise.run_on(parts, random), given, copies)


def _of_post(post: Post, alone: Copies, together: Copies, random: Random) -> Iterator[Lesson]:
    """Each sentence alone, then each in a passage."""
    for passage in (*([sentence] for sentence in post), *_passages(post, random)):
        text = " ".join(sentence.text for sentence in passage)
        given = labels.for_both_readings(labels.of_passage(passage, len(passage) == len(post)))
        yield Lesson(text, given, alone if len(passage) == 1 else together)


def _passages(post: Post, random: Random) -> list[Post]:
    """The whole post if it is short, and otherwise runs of its sentences."""
    runs = [post]
    if sum(len(sentence.text) for sentence in post) > max(_PASSAGE_CHARACTERS):
        runs, room = [], 0
        for sentence in post:
            if len(sentence.text) > room:
                runs.append([])
                room = random.randint(*_PASSAGE_CHARACTERS)
            runs[-1].append(sentence)
            room -= len(sentence.text)
    return [run for run in runs if len(run) > 1]
