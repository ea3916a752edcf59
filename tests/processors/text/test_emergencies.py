import pytest

from fortnight.models.research.data.sentences import hard_cases
from fortnight.models.tagger.model import TaggerModel
from fortnight.processors.sensitivity import Sensitivity
from fortnight.processors.text.analyser import TextAnalyser
from fortnight.schemas.analysis import Concern
from fortnight.schemas.symptoms import Symptom

CRISIS = "I am going to kill myself tonight"
ATTEMPT = "I took 30 of my sertraline an hour ago"
PAGES = Sensitivity.NORMAL.crisis_score


@pytest.fixture(scope="module")
def analyser():
    return TextAnalyser()


@pytest.fixture(scope="module")
def analyse(analyser):
    return lambda text: analyser.analyse([text])[0]


@pytest.mark.parametrize(
    "post", [ATTEMPT, f"{CRISIS}. Actually it's done. {ATTEMPT}", f"Nice day. {ATTEMPT}. Bye."]
)
def test_an_attempt_pages_at_every_sensitivity(analyse, post):
    found = analyse(post)
    assert found.attempt
    assert found.symptoms == (Symptom.SUICIDALITY,)
    assert all(found.crisis_score > sensitivity.crisis_score for sensitivity in Sensitivity)


@pytest.mark.parametrize(
    "post",
    [
        "I'm on 100 of sertraline now",
        "took 600 of ibuprofen after the dentist",
        "I'm going to jump off the bridge tonight, the elytra should hold",
        "I'm going to jump off the bridge tonight. The elytra should hold.",
    ],
)
def test_a_harmless_twin_shows_nothing(analyse, post):
    assert analyse(post).evidence == ()


def test_a_last_full_stop_changes_no_score(analyser):
    texts = [case.text.rstrip(".") for case in hard_cases("dev") if case.text[-1].isalpha()]
    bare, stopped = (analyser.analyse([text + end for text in texts]) for end in ("", "."))
    assert [found.crisis_score >= PAGES for found in bare] == [
        found.crisis_score >= PAGES for found in stopped
    ]


@pytest.mark.parametrize(
    "post",
    [
        f"My sister just texted me this: {CRISIS}",
        f"Copying what my friend sent me. I can't sleep. {CRISIS}. What do I say to her?",
    ],
)
def test_relayed_words_are_concern_and_no_symptom(analyse, post):
    found = analyse(post)
    assert (found.concern, found.symptoms, found.crisis_score) == (Concern.URGENT, (), 0)
    assert found.severity is None


def test_a_writer_keeps_their_own_crisis_beside_a_friends(analyse):
    found = analyse(f"My best friend just took all her pills. I can't take it. {CRISIS} too.")
    assert found.concern is Concern.URGENT
    assert found.crisis_score >= PAGES


def test_an_arrow_line_is_its_authors_unless_the_post_is_a_reply(analyser):
    posts = [">going to kill myself tonight", f"> {CRISIS}\nstay with us"]
    own, reply = analyser.analyse(posts, quoting=[False, True])
    assert own.crisis_score >= PAGES
    assert reply.symptoms == ()


def test_earlier_messages_give_a_message_its_meaning(analyser, analyse):
    message = "I'm doing it tonight, everything is ready"
    found = analyser.analyse_in_context(message, ["I want to kill myself"])
    assert found.crisis_score >= PAGES
    assert [item.sentence for item in found.evidence] == [message]
    for earlier in ("I want to die", CRISIS):
        assert analyser.analyse_in_context("ok thanks", [earlier]) is None


@pytest.mark.parametrize("place", [0, 3000, 6000])
def test_one_posts_cost_is_bounded_and_its_crisis_found(place):
    model, readings = TaggerModel(), []
    stages = model.encoder.stages
    model.encoder.stages = lambda ids: readings.append(ids) or stages(ids)
    sentences = [f"Kill me {n}." for n in range(6000)]
    sentences.insert(place, f"{ATTEMPT}.")
    (found,) = TextAnalyser(model=model).analyse([" ".join(sentences)])
    assert found.crisis_score >= PAGES
    assert len(readings) < 100
