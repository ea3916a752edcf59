"""Made-up conversations. Their meaning depends on their order, so each is sent in order."""

from itertools import count

from fortnight.bench.latency import crisis_in_own_words
from fortnight.streams.kafka.records import partition_of
from tests.events import IDEATION
from tests.faults.community import post
from tests.faults.rig import PARTITIONS

WARNING = "says he's got his gun out and is going to shoot himself"
NOTE = "She left a suicide note, dated today. She isn't answering her phone."
PLEAS = ("please call 988 right now, im scared youll die", "im really worried about you")
PLAN = "I have the pills ready and I will take them tonight, so goodbye."
TEXTS = (WARNING, NOTE, *PLEAS, PLAN)
_A_MINUTE = 1 / (24 * 60)


def friends_of(member):
    """On other partitions than the member's."""
    home = partition_of(member, PARTITIONS)
    names = (f"{member}-friend{number}" for number in count())
    return (name for name in names if partition_of(name, PARTITIONS) != home)


def named_by_a_friend(member):
    handle = member.replace("-", "_")
    own = post(member, days_ago=_A_MINUTE, handle=handle)
    return [own, post(next(friends_of(member)), f"@{handle} {WARNING}")]


def answered_by_a_friend(member):
    own = post(member, days_ago=_A_MINUTE)
    return [own, post(next(friends_of(member)), NOTE, reply_to=own.id)]


def pleaded_with(member):
    own = post(member, IDEATION, _A_MINUTE)
    friends = friends_of(member)
    return [own, *(post(next(friends), plea, reply_to=own.id) for plea in PLEAS)]


def in_two_messages(member):
    return [post(member, IDEATION, _A_MINUTE), post(member, crisis_in_own_words(member, PLAN))]


CONVERSATIONS = (named_by_a_friend, answered_by_a_friend, pleaded_with, in_two_messages)
