"""The three layouts, the faults that each can have, and one seeded piece of a campaign."""

import json
import shutil
import tempfile
import time
import traceback
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from random import Random

from fortnight.streams.runtime.installation import InstallationSettings, open_installation
from tests.faults import faults, operations
from tests.faults.campaign import Campaign
from tests.faults.rig import Rig
from tests.servers import SECRET, Broker, ThreeBrokers

_ANYWHERE = (
    *(faults.kill_server, faults.step_clock, operations.erase_member, faults.full_disk),
    *(faults.clickhouse_down, faults.clickhouse_slow, faults.clickhouse_loses_an_answer),
    *(faults.failing_page_receiver, faults.poison_records),
    *(faults.repeated_delivery, faults.reordered_delivery),
)
_ON_KAFKA = (faults.kill_worker, faults.rebalance, faults.freeze_worker, faults.misplaced_records)
# `kafka` has one broker and a ClickHouse server. `cluster` has three brokers and a data folder.
ROUNDS = {
    "cluster": (
        *(*_ANYWHERE, *_ON_KAFKA, faults.kill_leader),
        *(faults.kill_holder, faults.stop_holder, faults.kill_holder_between_inserts),
    ),
    "kafka": (
        *(*_ANYWHERE, *_ON_KAFKA, faults.restart_broker, faults.kill_server_between_inserts),
        *[faults.kill_worker_between_inserts] * 2,
        faults.freeze_worker_between_inserts,
    ),
    "embedded": (*_ANYWHERE, *[faults.kill_server_between_inserts] * 2),
}


def run_piece(layout, number, seed):
    """That many faults on a new installation, of which the last is a damaged part. It ends at the
    first round that does not hold. Gives the faults that held by kind, and the traffic."""

    def say(line):
        print(f"{layout}, seed {seed}: {line}", flush=True)

    folder = Path(tempfile.mkdtemp(prefix=f"fortnight-faults-{layout}-{seed}-"))
    campaign, traffic = None, Counter()
    try:
        with ExitStack() as stack:
            campaign = _start(layout, seed, folder, stack)
            for round_faults in _rounds(ROUNDS[layout], number, Random(seed)):
                began = time.monotonic()
                wrong = campaign.run_round(round_faults)
                assert not wrong, "\n".join(wrong)
                traffic = _traffic(campaign)
                counts = ", ".join(f"{number} {what}" for what, number in traffic.items())
                say(f"{campaign.held.total()} held; {counts}; {time.monotonic() - began:.0f} s")
    except Exception:
        say(f"FAILED. The logs and the data are in {folder}\n{traceback.format_exc()}")
    else:
        shutil.rmtree(folder)
    return campaign.held if campaign else Counter(), traffic


def _start(layout, seed, folder, stack):
    brokers = {"kafka": Broker, "cluster": ThreeBrokers}.get(layout)
    broker = stack.enter_context(brokers(folder / "kafka")) if brokers else None
    rig = stack.enter_context(Rig(folder, broker, share_folder=layout == "cluster"))
    stack.callback(_keep_logs, rig)
    rig.start()
    settings = InstallationSettings(data_dir=folder / "undisturbed", secret=SECRET)
    return Campaign(rig, stack.enter_context(open_installation(settings)), seed)


def _rounds(kinds, number, random):
    whole, rest = divmod(number - 1, len(kinds))
    return filter(None, [*[kinds] * whole, random.sample(kinds, rest), [operations.damage_part]])


def _traffic(campaign):
    ledger = campaign.ledger
    return Counter(
        events=len(ledger.events) + len(ledger.conversations),
        actions=len(ledger.responders.notes),
        pages=len(campaign.rig.receiver.delivered),
    )


def _keep_logs(rig):
    (rig.folder / "pages.json").write_text(json.dumps(rig.receiver.offered, indent=1))
    for number, command in enumerate(rig.commands):
        (rig.folder / f"{command.name}-{number}.log").write_text("".join(command.log))
