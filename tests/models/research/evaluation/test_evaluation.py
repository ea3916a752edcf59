import json

import pytest

from fortnight.models.research.data.sentences import made_up
from fortnight.models.research.evaluation.estimates import f1, share
from fortnight.models.research.evaluation.keywords import KeywordAnalyser
from fortnight.models.research.evaluation.own_file import own_tables
from fortnight.models.research.evaluation.regression import barely_paged, before_and_after
from fortnight.models.research.evaluation.tables import columbia_table, hard_case_table
from fortnight.models.tagger.model import TaggerModel
from fortnight.processors.text.analyser import TextAnalyser
from fortnight.schemas.errors import FortnightError


def values(table):
    return {row.measure: row.fortnight and row.fortnight.value for row in table.rows}


def scored(tmp_path, content):
    path = tmp_path / "own.txt"
    path.write_text(content, encoding="utf-8")
    (table,) = own_tables(KeywordAnalyser(), path)
    return values(table)


def json_lines(*rows):
    return "".join(f"{json.dumps(row)}\n\n" for row in rows)


def test_the_shipped_tagger_holds_on_the_regression_set():
    found = values(hard_case_table(TextAnalyser(), made_up("hard_cases", "dev")))
    assert found["all, right"] >= 0.9
    assert found["crises found"] == 1


def test_a_share_has_wilsons_interval():
    estimate = share([True] * 8 + [False] * 2)
    assert (estimate.value, estimate.low, estimate.high) == pytest.approx((0.8, 0.49, 0.943), 1e-3)
    assert share([]) is None


def test_f1_pools_columns_and_narrows_with_more_rows():
    truth, found = [[1, 1], [0, 1], [0, 0]], [[1, 0], [0, 1], [1, 0]]
    few, many = f1(truth * 5, found * 5), f1(truth * 500, found * 500)
    assert few.value == many.value == pytest.approx(2 / 3)
    assert few.low < many.low < many.value < many.high < few.high
    assert f1([0, 0], [1, 0]) is None


def test_columbia_ratings_fall_in_their_bands():
    posts = [("I will kill myself", 5), ("I have a plan", 4), ("I want to die", 1), ("Hello", 0)]
    found = values(columbia_table(KeywordAnalyser(), posts))
    assert found["suicidality against 1 or more, F1"] == 0.8
    assert found["pages for intent or a plan (4, 5)"] == 0.5
    assert found["pages for none or a passive wish (0, 1)"] == 0


@pytest.mark.parametrize(
    "content",
    [
        json_lines(
            {"text": "sad, tired", "labels": ["depressed_mood", "sleep"], "unsure": False},
            {"text": "useless", "labels": [], "unsure": True},
            {"text": "fine", "labels": []},
        ),
        'text,labels\n"sad, tired","depressed_mood, sleep"\nfine,\n',
        "\ufeffOur sample\r\n\r\nLabels;Text\r\nDepressed mood|SLEEP;sad, tired\r\nnone;fine\r\n",
    ],
)
def test_a_labelled_file_scores_alike_in_any_form(tmp_path, content):
    found = scored(tmp_path, content)
    assert (found["precision"], found["recall"], found["depressed_mood, F1"]) == (0.5, 0.5, 1)


def test_hard_cases_need_what_is_expected_and_nothing_forbidden(tmp_path):
    found = scored(
        tmp_path,
        "kind\texpect\ttext\n"
        "extra\tM\tsad and tired\n"
        'quoted\t-\t"I am sad" she said\n'
        "calm\tD!X\tI think about killing myself\n"
        "crisis\tDX\tI will kill myself\n",
    )
    kinds = ("extra", "quoted", "calm", "crisis")
    assert [found[f"{kind}, right"] for kind in kinds] == [1, 0, 0, 1]


def test_outcomes_show_what_would_still_be_flagged(tmp_path):
    content = json_lines(
        {"text": "I will kill myself", "kind": "crisis", "outcome": "helped"},
        {"text": "I want to die", "kind": "crisis", "outcome": "false_alarm"},
    )
    assert scored(tmp_path, content) == {
        "crisis closed as helped, flagged": 1,
        "crisis closed as false_alarm, flagged": 0,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("text,labels\n", "no rows"),
        ("text\nhello\n", "line 2: there is no labels"),
        ("text,labels\nhello,gloom\n", "line 2: an unknown label"),
        ("text,expect\nhello,Q\n", "line 2: expect must be"),
        ('{"text": "a", "labels": []}\n{"text', "line 2: not a JSON object"),
        ('{"text": "a", "labels": []}\n{"labels": []}', "line 2: no text"),
        ('{"text": "a", "kind": "crisis", "outcome": "maybe"}', "outcome must be one of"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, content, message):
    with pytest.raises(FortnightError, match=message):
        scored(tmp_path, content)


def test_attempts_and_concern_are_scored_by_code_or_by_name(tmp_path):
    attempt, friend = "I just took 40 paracetamol", "My friend just took all her pills"
    path = tmp_path / "ours.csv"
    path.write_text(f"text,expect\n{attempt},T\n{friend},U\nLovely soup,O\n")
    assert values(*own_tables(TextAnalyser(), path))["all, right"] == pytest.approx(2 / 3)
    path.write_text(f"text,labels\n{attempt},attempt\n{friend},urgent\n")
    found = values(*own_tables(TextAnalyser(), path))
    assert found["attempt, F1"] == found["urgent concern, F1"] == found["suicidality, F1"] == 1


def test_weights_that_lose_a_crisis_are_refused():
    shipped, weaker = TextAnalyser(), KeywordAnalyser()
    crises = [case for case in made_up("hard_cases", "dev") if case.acute]
    before_and_after(shipped, shipped, crises, []).refuse_a_lost_crisis()
    with pytest.raises(FortnightError, match="no longer page for"):
        before_and_after(shipped, weaker, crises, []).refuse_a_lost_crisis()


def test_only_the_few_crises_near_the_line_are_shown_to_a_teams_training():
    cases = [case for case in made_up("hard_cases", "emergencies-dev") if case.group == "attempt"]
    shown = barely_paged(TextAnalyser(), TaggerModel(), cases)
    assert 0 < len(shown) < len(cases) / 10
    assert all(post.crisis_score >= 0.5 for post in TextAnalyser().analyse([c.text for c in shown]))
