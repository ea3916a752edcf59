"""What the text steps find in one post."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Protocol

from msgspec import Struct

from fortnight.schemas.symptoms import Symptom

EMOTIONS = ("anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust")


class Concern(StrEnum):
    """Fear for someone else's life. It gives the writer no symptom."""

    WORRIED = "worried"
    URGENT = "urgent"


class Evidence(Struct, frozen=True, gc=False):
    """One tagged sentence, as cleaned."""

    sentence: str
    symptoms: tuple[Symptom, ...]
    crisis_score: float = 0.0
    attempt: bool = False
    concern: Concern | None = None


class Sentiment(Struct, frozen=True, gc=False):
    """VADER's four scores."""

    compound: float = 0.0
    positive: float = 0.0
    neutral: float = 0.0
    negative: float = 0.0


class Analysis(Struct, frozen=True, gc=False):
    """A post's tags.

    `crisis_score` runs from 0 to 1 and is scaled so that 0.5 is the line at normal sensitivity.
    `assessed` is false in a language that has not been measured; such a post has a tag only if
    it looks suicidal. Sentiment, severity and emotions are for English alone. `severity`
    runs from 0 (minimal) to 3 (severe) and is set for tagged posts only. `emotions` holds an
    intensity from 0 to 1 for each of `EMOTIONS`, or nothing where the post has no emotion word.
    `attempt` marks a crisis that is under way or just done, and its score is above every
    sensitivity's line.
    """

    symptoms: tuple[Symptom, ...] = ()
    crisis_score: float = 0.0
    evidence: tuple[Evidence, ...] = ()
    sentiment: Sentiment | None = Sentiment()
    assessed: bool = True
    severity: float | None = None
    emotions: tuple[float, ...] = ()
    attempt: bool = False
    concern: Concern | None = None
    language: str = "en"

    @property
    def compound(self) -> float | None:
        return self.sentiment.compound if self.sentiment else None


class Analyser(Protocol):
    """Raw posts in, one analysis each out. A post's result never depends on its neighbours."""

    @property
    def version(self) -> str: ...

    def analyse(
        self,
        texts: Sequence[str],
        languages: Sequence[str | None] | None = None,
        quoting: Sequence[bool] | None = None,
    ) -> list[Analysis]:
        """`quoting` marks the replies, whose `>` lines are not their author's."""
        ...

    def analyse_in_context(
        self, text: str, earlier: Sequence[str], language: str | None = None, quoting: bool = False
    ) -> Analysis | None:
        """One message after its author's `earlier` tagged sentences; None if they add nothing."""
        ...
