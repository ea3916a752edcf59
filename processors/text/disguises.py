"""Reads words that are decorated for show, or masked to get past a filter."""

import re
from functools import lru_cache

import decancer_py

# Small capitals, enclosed letters and regional indicators: no language is written in them.
_DECORATIVE = "ɢɪɴʀʏʙʜʟ\u1d00-\u1d2b\ua730\ua731\ua7af\U0001f130-\U0001f189\U0001f1e6-\U0001f1ff"
# Greek, Cyrillic and Armenian, which hold lookalikes of Latin letters.
_OTHER_SCRIPTS = "\u0370-\u058f"
_HAS_DISGUISE = re.compile(f"[{_DECORATIVE}]|[a-z][{_OTHER_SCRIPTS}]|[{_OTHER_SCRIPTS}][a-z]")
_UNUSUAL_WORD = re.compile(f"[a-zA-Zǫ{_DECORATIVE}{_OTHER_SCRIPTS}]{{1,40}}")
_DECORATIVE_LETTER = re.compile(f"[{_DECORATIVE}]")
_OTHER_LETTER = re.compile(f"[{_OTHER_SCRIPTS}]")
_LATIN_LETTER = re.compile("[a-zA-Z]")

# The words that people mask. Where a mask fits two, the earlier is taken.
_MASKED_WORDS = """
    shit
    die kill dead death dying died killing killed kms suicide suicidal suicides unalive life alive
    myself self harm harming harmed selfharm hurt hurting cut cuts cutting slit wrist wrists blade
    bleeding blood overdose overdosed overdosing pills hang hanging noose jump end ending attempt
    attempted depressed depression depressing depressive hopeless worthless useless hate burden
    failure empty crying sad numb insomnia starving poison bleach tonight
""".split()  # noqa: SIM905
_JOINING_WORDS = "i im am a to want wanna going gonna will wish was feel so my it all".split()  # noqa: SIM905
_LETTERS_BEHIND = {
    "0": "o",
    "1": "[il]",
    "3": "e",
    "4": "a",
    "5": "s",
    "7": "t",
    "$": "s",
    "@": "a",
}
_LETTERS_BEHIND |= {"!": "[il]", "|": "[il]"} | dict.fromkeys("*#/_", ".")
_HAS_MASK = re.compile(
    r"""[013457$@!|*#/_](?:
        (?<=[\d$])(?:[a-zA-Z]|(?<=[a-zA-Z].))   # beside a letter
      | (?<=[\w$*].)[\w$]                       # inside a word, unlike "@user" or "hi!"
    )""",
    re.VERBOSE,
)
_MASKED = re.compile(
    r"(?<![\w$@*])(?![a-zA-Z]+(?![\w$@!|*#/]))[a-zA-Z$35][\w$@!|*#/]{1,12}[a-zA-Z\d$](?!\w)"
)
_SPACED = re.compile(r"(?<![\w'])[a-zA-Z]([ .*_/-])(?:[a-zA-Z]\1){1,60}[a-zA-Z](?![\w'])")
_HAS_SPACED = re.compile(r"[ .*_/-][a-zA-Z][ .*_/-][a-zA-Z]\b")
_SPELT_OUT = re.compile("|".join(sorted(_MASKED_WORDS + _JOINING_WORDS, key=len, reverse=True)))


def plain_letters(text: str) -> str:
    """Decorative letters, and lookalikes amid Latin ones. Other languages are left as they are."""
    if not _HAS_DISGUISE.search(text):
        return text
    is_latin = len(_LATIN_LETTER.findall(text)) >= len(_OTHER_LETTER.findall(text))

    def plain(match: re.Match[str]) -> str:
        word = match[0]
        is_lookalike = is_latin and (len(word) < 3 or _LATIN_LETTER.search(word))
        if _DECORATIVE_LETTER.search(word) or (is_lookalike and not word.isascii()):
            return str(decancer_py.parse(word))
        return word

    return _UNUSUAL_WORD.sub(plain, text)


def unmasked(text: str) -> str:
    """
    >>> unmasked("so d*pr3ssed and s u i c i d a l on my ps4")
    'so depressed and suicidal on my ps4'
    """
    if _HAS_MASK.search(text):
        text = _MASKED.sub(lambda word: word[0] if word[0].isalpha() else _behind(word[0]), text)
    return _SPACED.sub(_joined, text) if _HAS_SPACED.search(text) else text


@lru_cache(4096)
def _behind(word: str) -> str:
    if not _LATIN_LETTER.search(word) or word[1:-1] in ("/", "_"):  # Such as "k/s".
        return word
    pattern = re.compile("".join(_LETTERS_BEHIND.get(sign, sign) for sign in word.lower()))
    return next(filter(pattern.fullmatch, _MASKED_WORDS), word)


def _joined(spaced: re.Match[str]) -> str:
    letters = spaced[0][::2].lower()
    if not any(word in _MASKED_WORDS for word in _SPELT_OUT.findall(letters)):
        return spaced[0]
    return _SPELT_OUT.sub(r" \g<0> ", letters).strip()
