"""Raw posts in, one `Analysis` each out."""

import hashlib
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace
from pydantic import BaseModel

from fortnight.models.emotions import EmotionLexicon
from fortnight.models.severity import SeverityModel, least_severity
from fortnight.models.tagger import words
from fortnight.models.tagger.model import MULTILINGUAL_DIR, WEIGHTS_DIR, TaggerModel
from fortnight.models.tagger.outputs import ATTEMPT, CRISIS, URGENT
from fortnight.processors.text.cleaning import clean
from fortnight.processors.text.language import Route, Router
from fortnight.processors.text.sentences import split_sentences
from fortnight.processors.text.sentiment import SentimentScorer
from fortnight.processors.text.tagging import Tagger
from fortnight.schemas.analysis import Analysis, Concern, Evidence
from fortnight.schemas.languages import ENGLISH, MEASURED
from fortnight.schemas.symptoms import Symptom, from_mask, to_mask

_CHARACTERS_AT_ONCE = 100_000
_CHARACTERS_FOR_TWO_THREADS = 15_000
_MOST_EVIDENCE = 20

Found = tuple[Evidence, ...]
# A text, the language that its event names, and whether it answers another post.
_Written = tuple[str, str | None, bool]


class TextSettings(BaseModel):
    phrases_file: Path | None = None
    emotion_lexicon: Path | None = None
    tagger_weights: Path = WEIGHTS_DIR
    multilingual_weights: Path = MULTILINGUAL_DIR


class TextAnalyser:
    """Cleans, tags and scores posts. A post's result never depends on the others in its batch."""

    def __init__(
        self, settings: TextSettings | None = None, model: TaggerModel | None = None
    ) -> None:
        settings = settings or TextSettings()
        self._phrases = None
        if settings.phrases_file:
            from fortnight.processors.text.phrases import Phrases

            self._phrases = Phrases.load(settings.phrases_file)
        self._model = model or TaggerModel(settings.tagger_weights)
        self._tagger = Tagger(self._model, self._phrases)
        self._multilingual = TaggerModel(settings.multilingual_weights)
        self._foreign_tagger = Tagger(self._multilingual, self._phrases)
        self._router = Router()
        self._sentiment = SentimentScorer()
        self._severity = SeverityModel.load()
        self._emotions = EmotionLexicon.load(settings.emotion_lexicon)

    @property
    def version(self) -> str:
        """A hash of each tagger's weights and thresholds, and of any phrases of the team's."""
        version = f"{self._model.version}.{self._multilingual.version}"
        if not self._phrases:
            return version
        phrases = hashlib.sha256(repr(self._phrases.lists).encode()).hexdigest()
        return f"{version}+{phrases[:6]}"

    def analyse(
        self,
        texts: Sequence[str],
        languages: Sequence[str | None] | None = None,
        quoting: Sequence[bool] | None = None,
    ) -> list[Analysis]:
        """`quoting` marks the posts that answer another, whose `>` lines are not their author's."""
        hints, answers = languages or [None] * len(texts), quoting or [False] * len(texts)
        written = list(zip(texts, hints, answers, strict=True))
        distinct = list(dict.fromkeys(written))
        analyses = dict(zip(distinct, self._analyse_in_runs(distinct), strict=True))
        return [analyses[post] for post in written]

    def analyse_in_context(
        self, text: str, earlier: Sequence[str], language: str | None = None, quoting: bool = False
    ) -> Analysis | None:
        """A message read after its author's `earlier` tagged sentences, oldest first, or None if
        they add nothing.

        The evidence is the message's own, and never less than it shows alone.
        """
        post = clean(text, quoting)
        route = self._router.route(post, language)
        # A short message may be in no language of its own.
        together = self._router.route(" ".join([*earlier, post]), language)
        is_english = together.language == ENGLISH and route.english
        tagger = self._tagger if is_english else self._foreign_tagger
        if not (raised := tagger.raised_by_context(post, earlier)):
            return None
        (english,), (foreign,) = self._tag([route])
        if is_english:
            english = _merged(raised, *english)
        else:
            foreign = _merged(raised, *foreign)
            route = route._replace(foreign_language=together.language)
        return self._analysis(post, route, english, foreign)

    def looks_urgent(self, text: str) -> bool:
        """The English gate's guess at a crisis, for a small part of what reading the post costs."""
        gate = self._model.gate.logits(list(map(self._model.pieces.ids, split_sentences(text))))
        return bool((gate[:, [CRISIS, ATTEMPT, URGENT]] > 0).any())

    def key_words(self, sentence: str, symptom: Symptom) -> list[tuple[str, float]]:
        """The words that drove a tag, each with its weight."""
        return words.key_words(self._model_for(sentence), sentence, symptom)

    def marked_words(self, sentence: str) -> set[str]:
        """The words to highlight, in lower case. Takes about a millisecond."""
        return words.marked_words(self._model_for(sentence), sentence)

    def _analyse_in_runs(self, written: list[_Written]) -> list[Analysis]:
        characters = sum(len(text) for text, _, _ in written)
        if characters < _CHARACTERS_FOR_TWO_THREADS:
            return self._analyse(written) if written else []
        runs = _in_runs(written, min(characters // 4, _CHARACTERS_AT_ONCE))
        # The networks run without Python's lock, so a second thread can use a second core.
        with ThreadPoolExecutor(2) as threads:
            return [analysis for done in threads.map(self._analyse, runs) for analysis in done]

    def _analyse(self, run: list[_Written]) -> list[Analysis]:
        posts = [clean(text, is_answer) for text, _, is_answer in run]
        routes = list(map(self._router.route, posts, (hint for _, hint, _ in run)))
        return list(map(self._analysis, posts, routes, *self._tag(routes)))

    def _model_for(self, sentence: str) -> TaggerModel:
        return self._multilingual if self._router.route(sentence).foreign else self._model

    def _tag(self, routes: Sequence[Route]) -> tuple[list[Found], list[Found]]:
        """What each tagger finds in its part of each post. The second loads on first use."""
        english = self._tagger.tag([route.english for route in routes])
        texts = [route.foreign for route in routes if route.foreign]
        found = iter(self._foreign_tagger.tag(texts) if texts else ())
        return english, [next(found) if route.foreign else () for route in routes]

    def _unless_misread(self, item: Evidence, route: Route, foreign: Found) -> Evidence:
        """The English tagger can misread an unmeasured language. It pages there only if the other
        tagger agrees, or the sentence's English words are suicidal by themselves."""
        if not item.crisis_score or item.sentence not in route.foreign:
            return item
        (alone,) = self._tagger.tag([self._router.english_words(item.sentence)])
        is_confirmed = Symptom.SUICIDALITY in _tags(alone + foreign)
        return item if is_confirmed else replace(item, crisis_score=0.0, attempt=False)

    def _analysis(self, post: str, route: Route, english: Found, foreign: Found) -> Analysis:
        if route.foreign_language not in MEASURED:
            english = tuple(self._unless_misread(item, route, foreign) for item in english)
            foreign = _only_for_review(foreign)
        evidence = self._phrases.add_evidence(english, post) if self._phrases else english
        language, is_trusted = route.language, bool(evidence)
        if foreign:
            if not _tags(foreign) <= _tags(english):
                language = route.foreign_language
            evidence = _merged(*sorted((*evidence, *foreign), key=lambda e: post.find(e.sentence)))
        sentiment, severity = None, None
        emotions: tuple[float, ...] = ()
        if language == ENGLISH:
            sentiment, emotions = self._sentiment.score(post), self._emotions.intensities(post)
        assessed = language in MEASURED or is_trusted
        if not evidence:
            return Analysis((), 0.0, (), sentiment, assessed, emotions=emotions, language=language)
        found = _together(evidence)
        if found.symptoms and language == ENGLISH:
            least = least_severity(found.symptoms, found.crisis_score)
            severity = max(*self._severity.predict([post]), least)
        return Analysis(
            found.symptoms,
            found.crisis_score,
            _abridged(evidence),
            sentiment,
            assessed,
            severity=severity,
            emotions=emotions,
            attempt=found.attempt,
            concern=found.concern,
            language=language,
        )


def _in_runs(written: Iterable[_Written], characters: int) -> list[list[_Written]]:
    """Runs of bounded length, so that memory does not grow with the batch."""
    runs: list[list[_Written]] = []
    room = 0
    for post in written:
        if room <= 0:
            runs.append([])
            room = characters
        runs[-1].append(post)
        room -= len(post[0])
    return runs


def _only_for_review(evidence: Found) -> Found:
    """In an unmeasured language only a life at risk counts, and it pages no one.

    The tagger sees suicidality there far more surely than it sees intent.
    """
    return tuple(
        Evidence(item.sentence, (), concern=Concern.WORRIED)
        if item.concern is Concern.URGENT
        else Evidence(item.sentence, (Symptom.SUICIDALITY,))
        for item in evidence
        if item.concern is Concern.URGENT or Symptom.SUICIDALITY in item.symptoms
    )


def _tags(evidence: Found) -> set[Symptom | Concern]:
    return {tag for item in evidence for tag in (*item.symptoms, item.concern) if tag}


def _merged(*evidence: Evidence | None) -> Found:
    """One item for each sentence."""
    by_sentence: dict[str, list[Evidence]] = {}
    for item in filter(None, evidence):
        by_sentence.setdefault(item.sentence, []).append(item)
    return tuple(map(_together, by_sentence.values()))


def _together(evidence: Sequence[Evidence]) -> Evidence:
    """All that the items show, under the first one's sentence."""
    concerns = {item.concern for item in evidence}
    return Evidence(
        evidence[0].sentence,
        from_mask(to_mask(symptom for item in evidence for symptom in item.symptoms)),
        max(item.crisis_score for item in evidence),
        any(item.attempt for item in evidence),
        next(
            (concern for concern in (Concern.URGENT, Concern.WORRIED) if concern in concerns), None
        ),
    )


def _abridged(evidence: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
    """Keeps the gravest sentences and one for each symptom and concern, in the post's order."""
    if len(evidence) <= _MOST_EVIDENCE:
        return evidence
    gravest_last = sorted(evidence, key=lambda item: (item.attempt, item.crisis_score))
    kept = set({tag: e for e in gravest_last for tag in (*e.symptoms, e.concern)}.values())
    while len(kept) < _MOST_EVIDENCE:
        kept.add(gravest_last.pop())
    return tuple(item for item in evidence if item in kept)
