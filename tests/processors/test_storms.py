import random
from copy import copy
from pathlib import Path
from string import ascii_lowercase

import pytest
from spacy.lang.en.stop_words import STOP_WORDS

from fortnight.processors import storms
from fortnight.processors.storms import Storm
from fortnight.schemas.cases import AlertWords
from tests.processors.test_paging import alert, replace

RAID = "I am going to kill myself tonight"
FILLERS = ["lol", "fr", "ok", "honestly", "guys", "seriously", "bye", "for real", "no joke", "😭"]
WORDINGS = [
    RAID,
    "I want to die and I have a plan",
    "Tonight I will take my life",
    "goodbye everyone, this is my last night alive",
    "I have decided to commit suicide",
    "gonna overdose in an hour",
    "I can't go on, killing myself now",
]
WORDS = sorted(filter(str.isalpha, STOP_WORDS))
NOUNS = "apple river stone cloud tiger window paper orange rocket garden pencil button".split()  # noqa: SIM905
# Made-up crises, most of them around a stock phrase.
BAD_NIGHT = Path(__file__).with_name("bad_night.txt").read_text().splitlines()


def words(rng, fewest, most):
    return " ".join(rng.sample(WORDS, rng.randint(fewest, most)))


def mistyped(rng, text, typos):
    for _ in range(typos):
        at, letter = rng.randrange(len(text) - 1), rng.choice(ascii_lowercase)
        one, two = text[at : at + 2]
        slip = rng.choice([two, letter + two, letter + one + two, two + one])
        text = text[:at] + slip + text[at + 2 :]
    return text


VARIATIONS = {
    "identical": lambda rng: RAID,
    "numbered": lambda rng: f"{RAID.upper()}!!! #{rng.getrandbits(20)} @u{rng.getrandbits(9)}",
    "random letters": lambda rng: f"{RAID} {''.join(rng.choices('abcdefghijklm', k=8))}",
    "fillers": lambda rng: f"{rng.choice(FILLERS)}, {RAID}. {rng.choice(FILLERS)}",
    "typos": lambda rng: mistyped(rng, RAID, rng.randint(1, 3)),
    "random tail": lambda rng: f"{RAID} {words(rng, 3, 3)} 💀",
    "mixed tail": lambda rng: f"{RAID} {words(rng, 1, 2)} {rng.choice(NOUNS + WORDS[:24])}",
    "random head": lambda rng: f"{words(rng, 1, 8)} {RAID}",
    "wordings with typos": lambda rng: mistyped(rng, rng.choice(WORDINGS[:5]), 2),
    "wordings with tails": lambda rng: f"{rng.choice(WORDINGS[:4])} {words(rng, 1, 4)}",
    "other words": lambda rng: " ".join(
        map(rng.choice, (["I am", "I'm"], ["going to", "gonna"], ["kill myself"], ["today", "now"]))
    ),
    "short": lambda rng: f"{rng.choice(['kms', 'gonna kms', 'kms tonight'])} {rng.choice(FILLERS)}",
    "stretched": lambda rng: "i wanna di" + "e" * rng.randint(1, 30),
    "many wordings": lambda rng: " ".join(map(rng.choice, (FILLERS, WORDINGS, FILLERS))),
    "chinese": lambda rng: "我今晚就要结束自己的生命" + rng.choice("啊吧呢了哈"),
}
OTHER_WORDS = [
    "I have the pills here and I am going to take them all tonight",
    "I am going to kill myself tonight, the rope is ready in the garage",
    "I wrote my note and gave the dog away, this is goodbye",
    "I am going to jump",
    "I am going to hang myself tonight",
    "I am going to end it tonight",
    f"{RAID} with pills",
    f"My wife left and took the kids, the bank wants the house, and nobody calls. {RAID}. Sorry",
]


def add(storm, member, text=RAID, minute=0, by_regular=False, **fields):
    """The alert is named after its member."""
    raised = replace(alert(str(member), minute=minute, **fields), member=str(member))
    return storm.add(raised, AlertWords(text, by_regular))


def fork(storm):
    twin = copy(storm)
    twin._recent = list(map(copy, storm._recent))
    return twin


@pytest.mark.parametrize("variation", VARIATIONS)
def test_a_raid_hardly_pages_and_a_crisis_in_other_words_still_does(variation):
    rng, storm, folded, paged = random.Random(0), Storm(), {}, 0
    for number in range(300):
        folded |= add(storm, number, VARIATIONS[variation](rng))
        paged += str(number) not in folded
    assert paged <= 22
    assert "0" not in folded
    for text in OTHER_WORDS:
        assert text not in add(fork(storm), text, text)
    assert "attempt" not in add(storm, "attempt", attempt=True)
    assert "regular" not in add(storm, "regular", by_regular=True)


@pytest.mark.parametrize("fields", [{"attempt": True}, {"by_regular": True}])
def test_a_raid_of_attempts_or_by_regulars_is_a_storm_too(fields):
    storm = Storm()
    assert sum(str(number) not in add(storm, number, **fields) for number in range(100)) <= 10


def test_the_same_words_hours_apart_or_from_one_member_are_no_storm():
    storm = Storm()
    assert not any(add(storm, number, minute=2 * number) for number in range(50))
    assert not any(add(storm, "one", minute=200) for _ in range(50))


def test_a_raid_sweeps_up_nobody_who_used_its_words_earlier():
    storm, folded = Storm(), {}
    for number in range(20):
        add(storm, f"real {number}", minute=9 * number)
    for number in range(20):
        folded |= add(storm, number, minute=180)
    assert folded.keys() == set(map(str, range(20)))


def test_a_raid_that_changes_its_wording_is_one_group_and_each_first_user_pages():
    rng, storm, folded = random.Random(0), Storm(), {}
    for number in range(200):
        folded |= add(storm, number, f"{WORDINGS[number // 50]} {words(rng, 2, 2)}")
    assert folded.keys().isdisjoint({"0", "50", "100", "150"})
    assert len(folded) >= 180 and len(set(folded.values())) == 1


def test_a_stock_phrase_before_many_words_of_ones_own_is_no_storm():
    rng, storm = random.Random(0), Storm()
    assert not any(add(storm, number, f"{RAID} {words(rng, 40, 40)}") for number in range(50))


@pytest.mark.parametrize("phrase", ["", "kill myself", "i want to kill myself"])
def test_members_who_share_a_stock_phrase_on_a_bad_night_all_page(phrase):
    storm = Storm()
    assert not any(add(storm, text, text) for text in BAD_NIGHT if phrase in text.lower())


@pytest.mark.parametrize("variation", ["identical", "typos", "random tail"])
def test_real_members_in_a_raid_do_not_make_raiders_of_each_other(variation):
    rng, storm, folded = random.Random(0), Storm(), {}
    real = [text for text in BAD_NIGHT if "kill myself" in text and len(text.split()) > 9]
    for text in [None] * 5 + real:
        for _ in range(5):
            add(storm, rng.random(), VARIATIONS[variation](rng))
        folded |= add(storm, text, text) if text else {}
    assert real and not folded


def test_a_flood_of_different_posts_is_not_studied_anew_for_each(monkeypatch):
    storm, studied, wording = Storm(), [], storms.Wording
    monkeypatch.setattr(storms, "Wording", lambda posts: studied.extend(posts) or wording(posts))
    for number in range(300):
        add(storm, number, " ".join(random.Random(number).sample(BAD_NIGHT, 2)))
    assert len(studied) <= 20 * 300
