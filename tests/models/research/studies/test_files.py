import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fortnight.models.research.studies.files import read_rows
from fortnight.models.research.studies.members import read_members, shared_words
from fortnight.schemas.errors import FortnightError
from tests.models.research.studies.made_up import write_csv

COLUMNS = {"author": ["user"], "text": []}
EXPECTED = [{"author": "Zoë", "text": "tea, please"}]


def cells(path):
    return [row.cells for row in read_rows(path, COLUMNS)]


@pytest.mark.parametrize(
    "content",
    [
        'author,text\nZoë,"tea, please"\n'.encode("utf-8-sig"),
        "Our export\r\n\r\n TEXT ;User\r\n;\r\ntea, please;Zoë\r\n".encode("cp1252"),
        "author\ttext\nZoë\ttea, please\nauthor\ttext\n".encode("utf-16"),
        '```csv\r\nauthor,text\r\nZoë,"tea, please"\r\n```\r\n'.encode(),
        '~~~\n{"author": "Zoë", "text": "tea, please"}\n~~~'.encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    assert cells(tmp_path / "a.csv") == EXPECTED


def test_workbooks_and_json_lines_are_tables_too(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Posts")
    sheet.append(list(COLUMNS))
    sheet.append(list(EXPECTED[0].values()))
    book.save(tmp_path / "a.xlsx")
    (tmp_path / "a.jsonl").write_text(json.dumps({"id": 1, **EXPECTED[0]}) + "\n\n")
    assert cells(tmp_path / "a.xlsx") == cells(tmp_path / "a.jsonl") == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "user,words\na,b\n", "no column headed text"),
        ("a.csv", "user,text\na,tea, please\n", "more cells.*line 2"),
        ("a.csv", 'user,text\na,"tea\nb,cake\n', "never closed"),
        ("a.csv", "user,text,Text\na,b,c\n", "two columns for text"),
        ("a.csv", "user,text\n,b\n", "line 2: the post has no author"),
        ("a.csv", "user,text,label\na,b,maybe\n", "line 2: a label is"),
        ("a.csv", "user,text,label\na,b,1\na,c,0\n", "line 3: this member has another label"),
        ("a.jsonl", '{"user": "a", "text": "b"}\n[1]\n', "line 2: not a JSON object"),
        ("a.xlsx", "user,text\n", "Cannot read"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(FortnightError, match=cause):
        read_members([tmp_path / name])


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text("ab ,;|\t\n\"'é😀").map(lambda text: f"x{text}x"))
def test_any_quoted_text_survives(tmp_path_factory, text):
    path = write_csv(tmp_path_factory.getbasetemp() / "any.csv", list(COLUMNS), [["a", text]])
    assert cells(path) == [{"author": "a", "text": text}]


def test_a_cell_that_lists_posts_is_split_even_when_cut_short(tmp_path):
    listed = r"['Tea &gt; coffee', 'It\xe2\x80\x99s late', 'And th"
    rows = [["a", listed, "IDEATION"], ["b", "['tis the season] to rest", ""]]
    first, second = read_members([write_csv(tmp_path / "a.csv", ["User", "Post", "Label"], rows)])
    assert (first.posts, first.label) == (["Tea > coffee", "It’s late", "And th"], "Ideation")
    assert (second.posts, second.label) == (["['tis the season] to rest"], None)


def test_a_report_may_show_only_common_words_that_name_no_member():
    assert shared_words([["tea", "ann"]] * 5 + [["oboe"] * 9], ["Ann"]) == {"tea"}
