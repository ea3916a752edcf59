"""Where a model's logits become tags. They belong to its weights, and lie beside them."""

from msgspec import Struct

# A value that goes in a straight line between two lengths of post: ((short, long), (from, to)).
Ramp = tuple[tuple[float, float], tuple[float, float]]


class Thresholds(Struct, frozen=True, forbid_unknown_fields=True):
    """Lines are in log odds, in the order of `outputs`. A margin is the distance above a line."""

    sentence: list[float]
    passage: list[float]
    # The surer the suicidality, the less sign of intent it takes to page.
    sentence_lean: float
    passage_lean: float
    # For each stage but the last: how far below 0 its margins, blended with the gate's, must be
    # to stop there.
    plain_beyond: list[float]

    # How far a passage moves a sentence's margins towards its own.
    raising_share: float
    lowering_share: Ramp
    most_lowering: Ramp
    # Taken from the margin of suicidality: most borderline one-liners are everyday talk.
    short_post_doubt: Ramp
    # A passage of concern whose own suicidality is below this margin relays another's words.
    relayed_below: float

    gate: list[float]
    # A danger above this margin in the gate has its passage read, even if its sentence is not.
    passage_gate: float
    # Added to the gate's danger columns: it sees few words at a time, so it misses more in a
    # long post.
    gate_allowance: Ramp
    # A passage whose sentences leave no doubt is read only above this margin in the gate, by the
    # passage's length: a long one costs the most, and alarms the gate by chance.
    whole_passage_gate: Ramp = ((0, 1), (0, 0))
    # The gate's share in the blend that decides an early stop.
    gate_share: float = 0.5
    # Its share in the last word on an attempt: it knows names of medicines and means by heart.
    attempt_gate_share: float = 0.0
    # For the last stages before the end: the margin above which a symptom is plainly present.
    sure_above: list[float] = []
