"""The core with its checkpoints in a dict, and a tagger that reads tags spelled out in the text."""

from datetime import UTC, datetime, timedelta

from fortnight.models.risk.model import RiskModel
from fortnight.processors.arrivals import arrivals_of
from fortnight.processors.context import Tagged
from fortnight.processors.conversation import facts_in
from fortnight.processors.core import Core, CoreSettings
from fortnight.processors.memory import Memory
from fortnight.processors.pseudonyms import Pseudonyms
from fortnight.processors.resolving import resolve
from fortnight.schemas.analysis import Analysis, Concern, Evidence, Sentiment
from fortnight.schemas.concerns import Progress
from fortnight.schemas.events import Event
from fortnight.schemas.symptoms import SYMPTOMS

START = datetime(2026, 3, 1, tzinfo=UTC)
FOUR = "depressed_mood sleep fatigue worthlessness"
MODEL = RiskModel()


def day(number):
    return START + timedelta(days=number)


def old_post(number, text="", author="kim", **fields):
    fields = {"id": f"{number}{text}", "received_at": day(1000), "history": True, **fields}
    return Event(author=author, created_at=day(number), text=text, **fields)


def live_post(number, text="", **fields):
    return old_post(number, text, **{"history": False, "received_at": day(number), **fields})


class SpelledOut:
    """`"sleep crisis ~-0.5"` is a crisis post about sleep, with that sentiment. `worried` and
    `urgent` spell a concern, and `tonight` makes a crisis of earlier `suicidality`."""

    version = "spelled-out"

    def analyse(self, texts, languages=None, quoting=None):
        return [self._read(text) for text in texts]

    def analyse_in_context(self, text, earlier, language=None, quoting=False):
        suicidal = any("suicidality" in sentence or "crisis" in sentence for sentence in earlier)
        return self._read(f"crisis {text}" if suicidal and "tonight" in text else text)

    def _read(self, text):
        words = text.split() + ["suicidality"] * ("crisis" in text)
        symptoms = tuple(symptom for symptom in SYMPTOMS if symptom in words)
        crisis = float("crisis" in words)
        tone = sum(float(word[1:]) for word in words if word.startswith("~"))
        language = "nl" if "foreign" in words else "es" if "spanish" in words else "en"
        concern = next((concern for concern in Concern if concern in words), None)
        evidence = Evidence(text.partition(".")[0], symptoms, crisis, concern=concern)
        return Analysis(
            symptoms,
            crisis,
            (evidence,) if symptoms or concern else (),
            Sentiment(tone) if language == "en" else None,
            assessed=language != "nl",
            language=language,
            concern=concern,
        )


class World:
    def __init__(self, **settings):
        self.core = Core(CoreSettings(**settings), SpelledOut(), MODEL, Pseudonyms("test"))
        self.checkpoints, self.alerts, self.standings, self.evidence = {}, {}, {}, {}
        self.identities, self.post_rows, self.evidence_rows, self.concerns = {}, {}, {}, {}
        self.assessments, self.clock = [], None

    def take(self, *events, batch=1000):
        for start in range(0, len(events), batch):
            arrivals = arrivals_of(events[start : start + batch], self.core.pseudonyms, START)
            checkpoints = list(self.checkpoints.values())
            self._keep(self.core.process(arrivals, checkpoints, self, self.clock))
            self._resolve(history=False)
        return self

    def close_replay(self):
        self._resolve(history=True)
        return self

    def tagged(self, keys):
        found = {}
        for key in set(keys) & self.evidence_rows.keys():
            row = self.evidence_rows[key]
            score = max(row.sentence_crisis_scores, default=0)
            found[key] = Tagged(*key, row.url, row.sentences, score, row.attempt)
        return list(found.values())

    def posts(self, members):
        rows = [row for row in self.post_rows.values() if row.member in members and not row.deleted]
        return sorted(rows, key=lambda row: (row.at, row.post))

    def cases(self):
        """Each alert as `author kind cause`, with a star if it is about someone else."""
        return sorted(
            f"{self.identities[a.member].author} {a.kind} {a.cause}{'*' * a.about_someone_else}"
            for a in self.alerts.values()
        )

    def tick(self, now):
        due = [m for m, row in self.standings.items() if row.due_at and row.due_at <= now]
        self._keep(self.core.tick([r for r in self.checkpoints.values() if r.member in due], now))
        return self

    def standing(self, author="kim"):
        return self.standings[self.core.pseudonyms.member(author)]

    def window(self, author="kim"):
        members = Memory(list(self.checkpoints.values())).members
        return members[self.core.pseudonyms.member(author)].window

    def raised(self):
        alerts = sorted(self.alerts.values(), key=lambda alert: (alert.at, alert.kind))
        return [(a.kind, "history" if a.history else "live") for a in alerts]

    def _resolve(self, history):
        resolved = [row for row in self.concerns.values() if row.state is Progress.RESOLVED]
        due = [r for r in self.concerns.values() if r.history == history and r not in resolved]
        facts = facts_in(self.identities.values(), self.post_rows.values(), self.alerts.values())
        facts.earlier = resolved
        result = resolve(due, facts, self.core.pseudonyms)
        self.identities |= {row.member: row for row in result.identities}
        self.alerts |= {row.id: row for row in result.alerts}
        self.concerns |= {row.id: row for row in result.concerns}
        self.alerts = {key: row for key, row in self.alerts.items() if key not in result.misplaced}

    def _keep(self, results):
        self.identities |= results.identities
        self.post_rows |= {(row.member, row.post): row for row in results.posts}
        self.evidence_rows |= {(row.member, row.post): row for row in results.evidence}
        for row in results.concerns:
            self.concerns[row.id] = max(
                self.concerns.get(row.id, row), row, key=lambda r: r.version
            )
        self.checkpoints |= {(row.post, row.member): row for row in results.checkpoints}
        self.alerts |= {row.id: row for row in results.alerts}
        self.standings |= {row.member: row for row in results.standings}
        self.evidence |= {row.post: row.sentences for row in results.evidence}
        self.assessments += results.assessments
