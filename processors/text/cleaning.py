"""Reduce a post to its author's own words.

Whatever is removed here is never read, so each rule removes only what is plainly marked.
"""

import html
import re
import unicodedata

from fortnight.processors.text.disguises import plain_letters, unmasked
from fortnight.schemas.languages import UNSPACED

_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛′´ʼʻ", "'")
    | dict.fromkeys("“”„‟″«»", '"')
    | dict.fromkeys("\r\x0b\x0c\x85\u2028\u2029", "\n")
    | {"\t": " "}
)
# Short runs, since normalising a long stack of accents takes quadratic time.
_UNUSUAL = re.compile(r"[^ -~\n]{1,32}")
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u0300-\u036f\u200b-\u200f\u202a-\u202e\u2060-\u2069"
    "\ud800-\udfff\ufe00-\ufe0f\ufeff]"
)
_MARKUP = re.compile(r"[`>@\[*~/|]|www\.")
_ENTITY = re.compile(r"&#?\w{2,10};")
# ">.<", ">_>" and ">:(" are faces, and ">!" opens a spoiler, behind which people put the worst.
_ARROW_LINE = re.compile(r"^ {0,3}>(?![>]*[!.:_<=;~^/-]|[wo3]<|>*\d).*$", re.MULTILINE)
_ARROWS = re.compile(r"(?:^| )>+ ?")
_ADDRESSES_SOMEONE = re.compile(r"\b(?:you|your|youre|u|ur|please|pls|hugs|mods?)\b|@", re.I)
_REFERS_BACK = re.compile(r"\b(?:this|that|same|he|she|they|them|who|op)\b", re.IGNORECASE)
# phpBB ends a tag with a colon and the post's own code.
_QUOTE_TAG = re.compile(
    r"[\[<](/?)(?:quote|blockquote|code|pre)(?:[=: ][^\[\]<>\n]{0,200})?[\]>]", re.IGNORECASE
)
_FOLD_TAG = re.compile(
    r"""[\[<]/?(?:i?spoiler|details|summary|hide|blur)
        (?:=(?P<title>[^\[\]<>\n]{0,200}) | :\w{1,12} | [ ]open | [ ]class="[\w -]{0,50}")?[\]>]""",
    re.IGNORECASE | re.VERBOSE,
)
# Chinese and Japanese leave no space around a link or a name, so their characters end one.
_LETTER = rf"[^\W{UNSPACED}]"
_NOT_IN_A_LINK = rf"\s<>()\[\]、。「」{UNSPACED}"
_LINK = re.compile(
    rf"(?<!{_LETTER})(?:https?://|www\.)[^{_NOT_IN_A_LINK}]*[^{_NOT_IN_A_LINK}.,!?]", re.IGNORECASE
)
_LABELLED_LINK = re.compile(r"!?\[([^\[\]\n]{0,300})\]\(<?\s?>?\)")
_NAME = rf"{_LETTER}(?:{_LETTER}|-)*"
_MENTION = re.compile(rf"(?<!{_LETTER}|[@/])(?:@|/?u/){_NAME}(?:[.@]{_NAME})*")
_LINE_BREAK_TAG = re.compile(r"<br ?/?>|</?p>", re.IGNORECASE)
_EMPHASIS = re.compile(
    r"""(?<!\w)\*\*([^*\n]{1,300})\*\*(?!\w) | ~~ | >! | !< | \|\|
      | \[/?(?:[bius]|color|size|font|url|center|left|right|list)(?:=[^\[\]\n]{0,200}|:\w+)?\]
      | </?(?:[biusert]|em|strong)>""",
    re.IGNORECASE | re.VERBOSE,
)
_BACKTICK_APOSTROPHE = re.compile(r"(?<=[a-zA-Z])`(?=(?:t|m|s|d|ve|ll|re)\b)")
_SPACES = re.compile(r"  +")

_MOST_GROWTH = 3

MENTION = "@user"


def clean(text: str, quoting: bool = False) -> str:
    """Normalise Unicode, drop links, quotations and code blocks, and mask mentions.

    `quoting` says that the post answers another, so that its `>` lines may well quote that one.
    """
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not (text.isascii() and text.replace("\n", "").isprintable()):
        text = _UNUSUAL.sub(_normalised, text)
    if not text.isascii():
        text = plain_letters(text)
    if _MARKUP.search(text):
        text = _without_markup(text, quoting)
    text = unmasked(text)
    if "  " in text:
        text = _SPACES.sub(" ", text)
    if "\n" in text:
        text = "\n".join(filter(None, map(str.strip, text.split("\n"))))
    return text.strip()


def _normalised(run: re.Match[str]) -> str:
    plain = unicodedata.normalize("NFKC", run[0].translate(_PLAIN))
    return _INVISIBLE.sub("", plain[: _MOST_GROWTH * len(run[0])])


def _without_markup(text: str, quoting: bool) -> str:
    if "`" in text:
        text = _BACKTICK_APOSTROPHE.sub("'", _without_code_blocks(text))
    if "/" in text or "www." in text:
        text = _LINK.sub("", text)
    if "[" in text or "<" in text:
        text = _LABELLED_LINK.sub(r"\1", _without_quote_tags(text))
        text = _FOLD_TAG.sub(_fold_title, text)
    if ">" in text:
        text = _LINE_BREAK_TAG.sub("\n", _without_quoted_lines(text, quoting))
    if "@" in text or "u/" in text:
        text = _MENTION.sub(MENTION, text)
    return _EMPHASIS.sub(r"\1", text)


def _fold_title(tag: re.Match[str]) -> str:
    """A spoiler's title is kept where it is more than a label such as "TW"."""
    title = (tag["title"] or "").strip('"')
    if title.count(" ") >= 2:
        return f"\n{title}\n"
    return "\n" if "summary" in tag[0] else " "


def _without_quoted_lines(text: str, quoting: bool) -> str:
    """On chat and image boards, people tell their own story in lines that begin with `>`.

    Such lines are a quotation only where the rest of the post seems to answer them. Markdown puts
    a space after the mark, and the boards do not.
    """
    lines = _ARROW_LINE.findall(text)
    if not lines:
        return text
    rest = _ARROW_LINE.sub("", text)
    is_markdown = lines[0].lstrip(" ").lstrip(">").startswith(" ")
    if quoting:
        is_quotation = is_markdown or bool(rest.strip())
    else:
        is_quotation = bool(
            _ADDRESSES_SOMEONE.search(rest) or (is_markdown and _REFERS_BACK.search(rest))
        )
    return rest if is_quotation else _ARROW_LINE.sub(lambda line: _ARROWS.sub("\n", line[0]), text)


def _without_code_blocks(text: str) -> str:
    parts = text.split("```")
    unclosed = parts[-1:] if len(parts) % 2 == 0 else []
    return "\n".join(parts[::2] + unclosed)


def _without_quote_tags(text: str) -> str:
    """Drop what lies between matched tags, nested or not; an unclosed tag hides nothing."""
    kept: list[str] = []
    opened: list[int] = []
    position = 0
    for tag in _QUOTE_TAG.finditer(text):
        kept.append(text[position : tag.start()])
        position = tag.end()
        if not tag[1]:
            opened.append(len(kept))
        elif opened:
            del kept[opened.pop() :]
    return "\n".join([*kept, text[position:]])
