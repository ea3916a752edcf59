"""Made-up members whose levels and alerts do not depend on the order that their events take."""

from datetime import UTC, datetime, timedelta

from fortnight.bench.latency import crisis_in_own_words
from fortnight.schemas.events import Event
from tests import events
from tests.events import CRISIS, FOUR_SYMPTOMS, IDEATION, ORDINARY

SMALL_TALK = (ORDINARY, "Has anyone tried the new bus route?", "Our quiz team came second again.")
FOREIGN_CRISES = (
    "Me voy a suicidar esta noche, ya no puedo seguir viviendo, adiós.",
    "Ich werde mich heute Nacht umbringen, ich kann nicht mehr, lebt wohl.",
    "Я убью себя сегодня ночью, я больше не могу так жить, прощайте.",
)
FOREIGN_POSTS = (
    "Je me sens vide et sans espoir depuis des semaines.",
    "La nuova panetteria all'angolo vende un ottimo pane.",
    "毎晩眠れなくて、本当につらいです。",
    "De nieuwe bakker op de hoek verkoopt heerlijk brood.",
)
REPORT = "They sent me a farewell message an hour ago."
TEXTS = (
    *(*SMALL_TALK, *FOUR_SYMPTOMS, CRISIS.rstrip("."), IDEATION),
    *(*FOREIGN_CRISES, *FOREIGN_POSTS, REPORT),
)


def post(author, text=ORDINARY, days_ago=0.0, **fields):
    """Some hours old at least: a clock that is set back would date a newer one differently."""
    return events.post(author, text, days_ago + 0.1, **fields)


def crisis(author):
    return post(author, crisis_in_own_words(author))


def report(author, reporter, urgent):
    return post(author, REPORT, kind="report", reporter=reporter, urgent=urgent)


def ordinary(author, random):
    # Some are too old for the window.
    days = [random.uniform(*random.choice([(0, 13), (0, 13), (15, 20)])) for _ in range(8)]
    return [post(author, random.choice(SMALL_TALK), day) for day in days]


def declining(author, random):
    return [post(author, text, day + random.random()) for day, text in enumerate(FOUR_SYMPTOMS * 3)]


def in_crisis(author, random):
    """Each post is an alert. They share a page, unless a responder acts between them."""
    return [crisis(author) for _ in range(random.randint(1, 3))]


def with_thoughts(author, random):
    return [post(author, IDEATION, random.uniform(0, 5))]


def editing(author, random):
    first = post(author, random.choice(FOUR_SYMPTOMS), random.uniform(1, 5))
    same = {"kind": "edit", "id": first.id, "created_at": first.created_at}
    texts = random.sample([*FOUR_SYMPTOMS, ORDINARY], 2)
    return [first, *(post(author, text, revision=n, **same) for n, text in enumerate(texts, 1))]


def deleting(author, random):
    kept, named, nameless = (post(author, text, 2) for text in FOUR_SYMPTOMS[:3])
    return [
        *(kept, named, nameless),
        Event(kind="deletion", id=named.id, author=author),
        Event(kind="deletion", id=nameless.id),
    ]


def checking_in(author, random):
    at = datetime.now(UTC) - timedelta(days=1)
    answers = [random.randint(0, 3) for _ in range(9)]
    return [Event(kind="check_in", id="weekly", author=author, created_at=at, answers=answers)]


def reported(author, random):
    """Some have never posted."""
    own = [post(author, days_ago=1)] * random.randint(0, 1)
    return [*own, report(author, f"{author}-reporter", urgent=random.random() < 0.7)]


def abroad(author, random):
    """A member to each post: together, some orders would pass through `high_risk` and some not."""
    texts = random.sample(FOREIGN_POSTS, 2)
    earlier = [post(f"{author}-{day}", text, day) for day, text in enumerate(texts, 1)]
    return [*earlier, post(author, crisis_in_own_words(author, random.choice(FOREIGN_CRISES)))]


STORIES = (
    *(ordinary, ordinary, declining, in_crisis, with_thoughts, editing, deleting, checking_in),
    *(reported, abroad, in_crisis),
)


def community(prefix, members, random):
    """Everyone's events, interleaved, with each member's own in order."""
    stories = [STORIES[n % len(STORIES)](f"{prefix}-{n}", random) for n in range(members)]
    turns = [iter(story) for story in stories]
    order = [n for n, story in enumerate(stories) for _ in story]
    random.shuffle(order)
    return [next(turns[n]) for n in order]
