import re
from pathlib import Path

from fortnight.models.research.data import posts, public

DATA = Path(posts.__file__).parent


def test_labels_of_real_posts_hold_no_text():
    _, *lines = (DATA / "labels" / "posts.tsv").read_text().splitlines()
    row = re.compile(r"[a-z-]+\t[0-9a-f]{12}\t[-MAESPFWCDXTUO?~ ]+")
    assert lines
    assert all(map(row.fullmatch, lines))


def test_no_code_is_left_in_a_made_up_sentence():
    sentences = [sentence for post in posts.made_up_posts() for sentence in post]
    assert any(sentence.acute and sentence.needs_context for sentence in sentences)
    assert [sentence.text for sentence in sentences if "{" in sentence.text] == []


def test_a_real_posts_codes_meet_its_sentences(tmp_path, monkeypatch):
    text = "A title : I cannot sleep. Nice weather!\nIt is tonight"
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels" / "posts.tsv").write_text("source\tpost\tcodes\nsad\tkey\t- S - DX~\n")
    monkeypatch.setattr(posts, "_HERE", tmp_path)
    monkeypatch.setattr(public, "posts", lambda *_: {"key": text})
    (post,) = posts.real_posts(tmp_path)
    assert [(s.text, sorted(s.symptoms)) for s in post if s.symptoms] == [
        ("I cannot sleep.", ["sleep"]),
        ("It is tonight", ["suicidality"]),
    ]
