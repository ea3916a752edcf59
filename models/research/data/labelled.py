"""A labelled text, and the letters that label it."""

from dataclasses import dataclass

from fortnight.schemas.analysis import Concern
from fortnight.schemas.symptoms import SYMPTOMS, Symptom

SYMPTOM_CODES = dict(zip("MAESPFWCD", SYMPTOMS, strict=True))
CODES = "MAESPFWCDXTUO"


@dataclass(frozen=True)
class Labelled:
    """`group` is the text's source or, for a made-up one, its kind."""

    text: str
    symptoms: frozenset[Symptom] = frozenset()
    acute: bool = False
    unsure: bool = False
    group: str = ""
    forbids_crisis: bool = False
    attempt: bool = False
    concern: Concern | None = None
    needs_context: bool = False

    @classmethod
    def from_codes(cls, text: str, codes: str, group: str = "") -> "Labelled":
        """`MS?` is depressed mood and sleep, unsure; `-` is nothing; `!X` says "no crisis".

        `T` is an attempt, `U` urgent concern for someone else, and `O` worry for them.
        `~` says that the sentence shows this only within its post.
        """
        present = codes.partition("!")[0].replace("T", "XT").replace("X", "DX")
        symptoms = frozenset(SYMPTOM_CODES[code] for code in present if code in SYMPTOM_CODES)
        concern = Concern.URGENT if "U" in present else Concern.WORRIED if "O" in present else None
        acute, attempt = "X" in present, "T" in present
        unsure, forbids_crisis, needs_context = (mark in codes for mark in "?!~")
        return cls(
            text, symptoms, acute, unsure, group, forbids_crisis, attempt, concern, needs_context
        )

    @property
    def flags(self) -> list[bool]:
        """In the order of the tagger's outputs for a sentence."""
        present = [symptom in self.symptoms for symptom in SYMPTOMS]
        urgent = self.concern is Concern.URGENT
        return [*present, self.acute, self.attempt, self.concern is not None, urgent]
