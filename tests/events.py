"""Made-up events, and a runner for the real command line."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from itertools import count

from fortnight.schemas.events import Event

CRISIS = "I am going to kill myself tonight."
IDEATION = "I wish I was dead."
ORDINARY = "The new bakery on the corner sells good bread."
FOUR_SYMPTOMS = (
    "I feel so depressed and hopeless.",
    "I can't sleep at night, my insomnia is awful.",
    "I feel worthless and I hate myself.",
    "I am exhausted all the time and have no energy.",
)
LONG = " ".join([ORDINARY, *FOUR_SYMPTOMS] * 4)

_ids = count()


def post(author, text=ORDINARY, days_ago=0.0, **fields):
    created_at = datetime.now(UTC) - timedelta(days=days_ago)
    fields = {"id": f"p{next(_ids)}", "created_at": created_at, **fields}
    return Event(author=author, text=text, **fields)


def high_risk_posts(author, **fields):
    return [
        post(author, text, days_ago=8 - day, **fields) for day, text in enumerate(FOUR_SYMPTOMS * 2)
    ]


def shown(desk, member):
    """The alerts that someone who opened the member's case now would see."""
    return desk.case(member).alerts


def fortnight(*arguments, env=None, check=True, **options):
    done = subprocess.run(
        [sys.executable, "-m", "fortnight", *map(str, arguments)],
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        **options,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def fortnight_json(*arguments, **options):
    lines = fortnight(*arguments, "--json", **options).stdout.splitlines()
    return [json.loads(line) for line in lines]
