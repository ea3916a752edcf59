import json
from random import Random

import numpy as np
import pytest
from click.testing import CliRunner

from fortnight.cli import main
from fortnight.models.research.data.labelled import Labelled
from fortnight.models.research.tagger import corpus
from fortnight.models.tagger.model import TaggerModel

pytest.importorskip("torch")

from fortnight.models.research.tagger import export, gate, labels, loading, run

CRISIS = "I am going to kill myself tonight"


def test_weights_come_back_from_training_unchanged(tmp_path):
    shipped = TaggerModel()
    export.export_encoder(loading.load_encoder(shipped), tmp_path)
    export.export_gate(loading.load_gate(shipped.weights_dir), tmp_path)
    for file in shipped.stage_files:
        assert (tmp_path / file.name).read_bytes() == file.read_bytes()
    with np.load(tmp_path / "gate.npz") as new, np.load(shipped.weights_dir / "gate.npz") as old:
        assert all(np.allclose(new[name], old[name], rtol=1e-4) for name in old)


def test_a_team_teaches_its_own_words_and_points_a_setting_at_them(tmp_path, monkeypatch):
    lines = [f"{start} out of spoons" for start in ("I am", "totally", "always", "woke up")]
    labelled = tmp_path / "ours.csv"
    labelled.write_text("text,labels\n" + "".join(f"{line},fatigue\n" for line in lines))
    few = corpus.Corpus([Labelled.from_codes(CRISIS, "DX"), Labelled("Lovely soup")], [])
    monkeypatch.setattr(corpus, "gather", lambda *_: few)
    monkeypatch.setattr(run, "ENCODER", run.ENCODER._replace(batch_tokens=400))
    monkeypatch.setattr(gate, "GATE", gate.GATE._replace(batch_tokens=200))
    monkeypatch.setattr(
        "fortnight.models.research.data.sentences.hard_cases", lambda _: few.written
    )

    def symptoms(**environment):
        tagged = CliRunner().invoke(main, ["tag", "--json"], input=lines[0], env=environment)
        return json.loads(tagged.stdout)["symptoms"]

    out = str(tmp_path / "weights")
    trained = CliRunner().invoke(main, ["train", "--labelled", str(labelled), "--out", out])
    assert "your file, as learned: all, right" in trained.stdout
    assert (symptoms(), symptoms(FORTNIGHT_TAGGER_WEIGHTS=out)) == ([], ["fatigue"])


def test_a_teams_training_unlearns_no_symptom_from_everyday_text():
    everyday = corpus.Corpus([], [], everyday=["I have not slept in weeks"])
    *_, lesson = run._lessons(TaggerModel(), everyday, [Labelled("Lovely soup")], Random(0))
    assert lesson.text in everyday.everyday and set(lesson.labels) == {labels.HOLD}
