"""Which words are an animal's name, for cells, folders and every format."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable

from piebald.catalogue.records import SIDES

EXCEL_ERROR = re.compile(r"#(N/A|NV|N/D|[A-ZÀ-Ý¡¿/0_]{3,}[!?]|GETTING_DATA)|Err:\d{3}", re.IGNORECASE)
NOT_IDENTIFIED = re.compile(
    r"(un(known|identified|identifiable|named|assigned|matched|marked|labell?ed|sorted|certain|sure|clear|determined"
    r"|recogni[sz]ed|classified|tagged)s?|unid|unk|unkn|indet|indeterminate|no (id|name|tag|match)|noid|noname"
    r"|not (identified|identifiable|known|sure|named|assigned|available|applicable|recorded)"
    r"|to (be )?(id|identify|identified|sort|sorted|check|do)|unbekannt|inconnue?|desconocid[oa]|onbekend|未知|不明)"
    r"( ?\d+| .*)?|n a|n d|none|null|nil|missing|pending|tbd|tbc|todo|other|others|new|new (individual|animal)s?"
    r"|blank|empty|undefined|x{3,}|can ?(no)?t (tell|say|id|identify)|(do not|don ?t) know"
    r"|needs? (an? )?(id|name|review|checking|sorting)|reject(s|ed)|duplicates?|discard(s|ed)|not an? \w+"
)
_HEDGED = re.compile(
    r"\?|^(maybe|possibly|probably|poss\.|prob\.|cf\.?) |[ (](maybe|unsure|uncertain)\)?$", re.IGNORECASE
)
_LIST_MARK = re.compile(r"\s*[,;&+|，、\n]\s*|\s+(?:and|or|with)\s+", re.IGNORECASE)
_PLAIN = re.compile(r"\w[\w .'#-]*(\([^()]*\))?")
_TAG = re.compile(r"[^\W\d_]+-?\d+")
_WORD_OR_TAG = re.compile(rf"{_TAG.pattern}|[^\W\d_]{{3,}}")
_SIDE_WORDS = {side[0]: side for side in SIDES} | {side: side for side in SIDES} | {"dorsal": "top", "rear": "back"}


def words_of(text: str) -> str:
    """In lower case, with one space for whatever lay between them."""
    return re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", text)).strip().casefold()


def shape_of(name: str) -> str:
    """F01 and M02 have one shape."""
    return re.sub(r"\d", "9", re.sub(r"[^\W\d_]", "A", name))


def means_unnamed(text: str) -> bool:
    is_only_marks = not text.strip("-_?.*/ –—") or text in ("nan", "NaN", "NAN", "<NA>")
    spellings = words_of(text), words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
    return bool(is_only_marks or EXCEL_ERROR.fullmatch(text) or any(map(NOT_IDENTIFIED.fullmatch, spellings)))


def doubt_about(text: str, others: Collection[str] = (), *, na_is_name: bool = False) -> str:
    """Why `text` cannot be taken for one animal's name; empty if it can. `others` are the source's other names."""
    if not text:
        return ""
    if means_unnamed(text) or (text == "NA" and not na_is_name):
        return f"“{text}” is not a name"
    if _is_several(text, others):
        return f"“{text}” seems to name several animals"
    return f"“{text}” is not a certain name" if _HEDGED.search(text) else ""


def side_of(text: str) -> str:
    return _SIDE_WORDS.get(re.sub(r" ?(flank|side|view)s?$", "", words_of(text)), "")


def warnings_about(names: Iterable[str]) -> list[str]:
    spellings = defaultdict(set)
    for name in set(names):
        spellings["".join(unicodedata.normalize("NFC", name).casefold().split())].add(
            unicodedata.normalize("NFC", name)
        )
    warnings = [
        f"{' and '.join(f'“{name}”' for name in sorted(alike))} are taken for different animals; "
        "merge them if they are one."
        for _, alike in sorted(spellings.items())
        if len(alike) > 1
    ]
    if "NA" in spellings.get("na", ()):
        warnings.append("“NA” is taken for an animal's name; if it means “not identified”, leave it blank instead.")
    return warnings


def _is_several(text: str, others: Collection[str]) -> bool:
    listed = [part.strip("'\"") for part in _LIST_MARK.split(text.strip("[]")) if part]
    if len(listed) > 1 and all(map(_PLAIN.fullmatch, listed)):
        return True
    # A slash, a dash or a space is also found inside one tag, as in UK 123/456.
    for marks, is_whole_name in ((r"\s*/\s*", _WORD_OR_TAG), (r"\s+", _TAG), (r"[/\s_-]+", None)):
        parts = set(re.split(marks, text))
        if len(parts) > 1 and all(
            each in others or (is_whole_name and is_whole_name.fullmatch(each)) for each in parts
        ):
            return True
    return False
