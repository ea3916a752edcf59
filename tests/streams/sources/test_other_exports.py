"""Files with no adapter of their own, and files that are not what they seem."""

import io
import json
import re
import zipfile
from pathlib import Path

import pytest

from fortnight.schemas.errors import FortnightError
from fortnight.schemas.events import Event, Rejected
from fortnight.streams.sources import skips
from fortnight.streams.sources.files.reader import AllRejected, Files, ReaderSettings, read_file

EXPORTS = Path(__file__).parent / "exports"
CRISIS = "I am going to kill myself tonight."
AT = "2027-01-02T09:30:00Z"


def readings(name, **settings):
    return list(read_file(EXPORTS / name, ReaderSettings(**settings)))


@pytest.mark.parametrize(
    ("name", "columns", "author"),
    [
        ("twitch.json", "author=commenter.name,text=message.body", "wren"),
        ("element.json", "text=content.body,created_at=origin_server_ts", "@wren:example.org"),
        ("youtube-downloader.jsonl", "created_at=time_parsed", "@wren"),
    ],
)
def test_a_refusal_lists_the_nested_fields_that_column_then_reads(name, columns, author):
    with pytest.raises(FortnightError, match="--column") as refusal:
        readings(name)
    listed = re.split(r", |\.$", str(refusal.value).partition("Fields found: ")[2])
    assert set(re.findall(r"=([^,]+)", columns)) <= set(listed)
    first, second = readings(name, columns=columns)
    assert (first.author, first.text, first.created_at.day) == (author, CRISIS, 11)
    assert second.author != author


def test_a_path_may_pass_through_a_list():
    assert readings("twitch.json", columns="text=message.fragments.0.text")[0].text == CRISIS


def test_a_tables_refusal_lists_its_headers_and_a_chat_logs_says_what_can_be_read(read):
    with pytest.raises(FortnightError, match="Fields found: Who, When, Remarks"):
        read(f"Who,When,Remarks\nann,{AT},words\n")
    with pytest.raises(FortnightError, match="reads CSV, TSV, xlsx, JSON") as refusal:
        readings("whatsapp.txt")
    assert "Wren" not in str(refusal.value)


def test_forum_dumps_give_only_public_posts_that_stand():
    post, *others = readings("discourse-explorer.csv")
    assert (post.author, others) == ("5", [skips.PRIVATE, skips.PRIVATE, skips.NOTICE])
    assert readings("xenforo.csv")[2] == Event(kind="deletion", id="3", author="7")
    assert [post.author for post in readings("phpbb.csv")] == ["5", "6"]


@pytest.mark.parametrize(
    ("columns", "values", "expected"),
    [
        ("post_visibility", "2", skips.DELETED),
        ("visible", "-1", skips.DELETED),
        ("post_status", "trash", skips.DELETED),
        ("deleted_at,user_deleted", ",true", skips.DELETED),
        ("hidden_at", AT, skips.DELETED),
        ("post_status", "private", skips.PRIVATE),
        ("is_private,staff_only", "0,1", skips.PRIVATE),
        ("type,visibility", "post,staff", skips.PRIVATE),
        ("post_visibility,message_state,status,post_type", "0,moderated,open,4", None),
        ("topic_id,post_number,hidden,hidden_at", f"1,2,true,{AT}", None),
        ("post_visibility,post_delete_time", "1,1797000000", None),  # phpBB dates an approval so.
        ("dateline,visible", "1797000000,0", None),  # Awaiting approval, in MyBB and vBulletin.
        ("visible", "0", skips.PRIVATE),
        ("pmid,toid,fromid", "1,5,6", skips.PRIVATE),
        ("pmtextid,touserarray", "1,a:0:{}", skips.PRIVATE),
        ("root_level,to_address", "0,u_5", skips.PRIVATE),
        ("conversation_id,message_date", "1,1797000000", skips.PRIVATE),
    ],
)
def test_a_row_says_in_its_forums_own_way_that_it_is_not_for_reading(
    columns, values, expected, read
):
    (reading,) = read(f"user,date,text,{columns}\nann,{AT},words,{values}\n")
    assert reading == expected if expected else reading.text == "words"


def test_a_dump_that_starts_in_mid_topic_gives_no_reply_the_title(read):
    (post,) = read(f"user,date,topic_id,post_number,title,raw\nann,{AT},1,4,Goodbye,Stay\n")
    assert post.text == "Stay"


def test_phpbbs_guests_are_not_one_member(read):
    rows = "post_id,poster_id,post_username,post_time,post_text\n"
    rows += "".join(f"{n},1,{name},{AT},a\n" for n, name in enumerate(["ann", "bob", "", ""], 1))
    ann, bob, nameless, another = (post.author for post in read(rows))
    assert (ann, bob) == ("ann", "bob") and nameless != another
    assert read(f"poster_id,date,text\n1,{AT},a\n")[0].author == "1"


def test_a_forms_sheet_is_read_as_it_was_saved():
    (check_in,) = readings("forms-sheet.csv")
    assert (check_in.author, check_in.answers) == ("wren@example.org", [0] * 8 + [1])
    assert [row.answers[8] for row in readings("forms-labels.csv")] == [1, 1, 2, 3, 2]


def test_a_table_may_hold_reports(read):
    table = f"kind,author,date,text,reported_by,urgent\nreport,ann,{AT},,bob,yes\n"
    (report,) = read(table)
    assert (report.kind, report.author, report.text) == ("report", "ann", None)
    assert (report.reporter, report.urgent) == ("bob", True)


def test_a_file_of_only_rejected_rows_fails_once_the_other_files_are_read(tmp_path):
    (faulty := tmp_path / "a.csv").write_text("user,date,text\nann,some day,words\n")
    files = Files([faulty, EXPORTS / "phpbb.csv"], ReaderSettings())
    assert [type(reading) for reading in files] == [Rejected, Event, Event]
    with pytest.raises(AllRejected, match=r"a\.csv:2: the date cannot be read"):
        files.check()


def test_an_author_id_that_a_spreadsheet_rounded_is_no_ones(read):
    def table(*authors):
        return "user_id,date,text\n" + "".join(f"{author},{AT},words\n" for author in authors)

    rounded, whole = read(table("6.37895E+17", "637895123456789000", "637895123456789001"))[:2]
    assert "rounded" in rounded.reason
    assert whole.author == "637895123456789000"
    assert "rounded" in read(table("6.37895E17"))[0].reason
    with pytest.raises(FortnightError, match="rounded the author's id"):
        read(table("637895123456789000", "637895123456781000"))


def test_a_name_stands_in_for_a_rounded_id_but_not_silently(read, caplog):
    (post,) = read(f"user_id,username,date,text\n6.37895E+17,ann,{AT},words\n")
    assert post.author == "ann"
    assert "rounded" in caplog.text


def test_a_row_torn_inside_its_author_is_no_ones(read):
    torn, whole = read(f"date,text,user_id,label\n{AT},a,12\n{AT},b,12,1\n")
    assert (type(torn), whole.author) == (Rejected, "12")
    rows = f"date,text,user_id\n{AT},a,1234\n{AT},b,12"
    assert [type(read(content)[1]) for content in (rows, f"{rows}\n")] == [Rejected, Event]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Я больше не могу так жить"),
        ("cp1250", "Chcę umrzeć"),
        ("cp1254", "Artık yaşamak istemiyorum"),
        ("shift_jis", "もう生きていたくない"),
        ("mac_roman", "I can’t go on"),
    ],
)
@pytest.mark.parametrize("rows_before", [0, 12])
def test_an_unexpected_code_page_is_refused_until_it_is_named(encoding, text, rows_before, read):
    filler = f"bob,{AT},{'The leeks are fine. ' * 4900}\n" * rows_before
    content = f"user,date,text\nbob,{AT},a\nbob,{AT},b\n{filler}ann,{AT},{text}\n".encode(encoding)
    with pytest.raises(FortnightError, match="--encoding"):
        read(content)
    assert read(content, encoding=encoding)[-1].text == text


@pytest.mark.parametrize("text", ["no puedo más mañana", "je suis épuisé à bout", "I can’t", "zoë"])
def test_a_few_words_in_windows_1252_need_no_option(text, read):
    assert read(f"user,date,text\nann,{AT},{text}\n".encode("cp1252"))[0].text == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_zero_byte_after_a_text_changes_no_other_letter(encoding, read):
    content = f"user,date,text\nzoë,{AT},café\0\nann,{AT},I can’t\n".encode(encoding)
    first, second = read(content)
    assert (first.author, second.text) == ("zoë", "I can’t")


def test_a_row_in_another_encoding_than_its_file_is_not_read_as_other_words(read):
    content = f"user,date,text\nzoë,{AT},{'é' * 20}\n".encode()
    content += f"zoë,{AT},a\n".encode("cp1252") + f"ann,{AT},Помогите\n".encode("cp1251")
    assert ["--encoding" in reading.reason for reading in read(content)[1:]] == [True, True]


def test_a_small_workbook_that_expands_to_gigabytes_is_refused(read):
    row = '<row><c t="s"><v>0</v></c></row>'
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as parts:
        parts.writestr("xl/workbook.xml", "<workbook/>")
        parts.writestr("xl/worksheets/sheet1.xml", f"<sheetData>{row * 5000}</sheetData>")
        parts.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'z' * 10**6}</t></si></sst>")
    with pytest.raises(FortnightError, match="expands to over"):
        read(bomb.getvalue())


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [("archetype", "private_message", skips.PRIVATE), ("read_restricted", True, skips.RESTRICTED)],
)
def test_a_query_of_discourses_database_gives_no_private_post_as_json_either(
    column, value, expected, read
):
    row = {"id": 1, "user_id": 5, "topic_id": 1, "created_at": AT, "raw": CRISIS}
    rows = [[*row.values(), None], [*row.values(), value]]
    post, skipped = read(json.dumps({"success": True, "columns": [*row, column], "rows": rows}))
    assert (post.text, skipped) == (CRISIS, expected)
