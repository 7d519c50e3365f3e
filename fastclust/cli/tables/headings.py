"""Columns of numbers whose heading says that they measure nothing: classes and positions."""

import re

import numpy as np

from ..._runtime.arrays import Floats
from .numbers import Column, is_whole

_NUMBER = r"( (no|nr|num|number|idx|index|encoded))?"
_CLASS = re.compile(
    rf"(.* )?(\w*(class|type|group)|label|target|cluster|category|grp)"
    rf"(s|es)?{_NUMBER}"
)
_CODE = re.compile(r"(.* )?(bar)?code|code .*")
# These are as often a count or a dose, so few distinct values are only a reason to ask.
_PERHAPS_CLASS = re.compile(
    r"(species|genus|variety|cultivar|breed|strain|kind|sex|gender|site|region|batch|plate|block|"
    rf"rep|replicate|cohort|treatment|condition|diagnosis|outcome|status){_NUMBER}"
)
_AMOUNT = re.compile(r"(n|no|num|number|count|total) .*|.* (per|of|in|to|from|on) .*")

_PART = r"(chr|chrom|chromosome|seq|gene|transcript|tx|cds|exon|thick|peak|region|bin|window|"
_PART += r"genomic|map|ref|query|subject|target|q|s|t)"
_POINT = r"(start|begin|end|stop|pos|position|coord|coordinate|tss|summit)"
_SEQUENCE = re.compile(
    rf"(chr|chrom|chromosome|seq ?names?|contig|scaffold|strand)( name)?{_NUMBER}"
)
_POSITION = re.compile(rf"({_PART} ?)?{_POINT}( {_POINT})?( bp| hg\d+)?\d?")
_ON_SEQUENCE = re.compile(rf"(.* )?({_POINT}|bp)( .*)?")
_LENGTH = re.compile(rf"({_PART} ?)?(length|len|width|size|span)( bp)?")
_OF_GENES = re.compile(r"(gc|entrez|(base ?)?mean)( ?(content|percent|gene|id))*")


def phrase(heading: str) -> str:
    """A heading as lower-case words: "chromStart" and "CHROM_START" are both "chrom start"."""
    return " ".join(
        re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", heading))
    ).lower()


def _ask(column: Column, what: str, keep: str) -> ValueError:
    return ValueError(
        f'The column {column.name} could be {what}. Pass --exclude "{column.name}" if it is, or '
        f"--keep {keep} if it is a measurement."
    )


def is_class(column: Column) -> bool:
    words = phrase(column.name)
    headed, code = _CLASS.fullmatch(words), _CODE.fullmatch(words)
    if _AMOUNT.fullmatch(words) or not (headed or code or _PERHAPS_CLASS.fullmatch(words)):
        return False
    values = column.values[~np.isnan(column.values)]
    few, whole = 2 * len(np.unique(values)) <= len(values), is_whole(values)
    if (code and whole) or ((headed or code) and few):
        return True
    if whole and (headed or few):  # "treated group" may head a column of counts
        raise _ask(column, "a code for a class", "classes")
    return False


def refuse_as_sample(column: Column, keep: tuple[str, ...]) -> None:
    """Once transposed, what describes the genes would pass for one more sample."""
    words = phrase(column.name)
    if "positions" not in keep and (_LENGTH.fullmatch(words) or _OF_GENES.fullmatch(words)):
        raise _ask(column, "about the rows, and not a sample", "positions")
    if "classes" not in keep and is_class(column):
        raise _ask(column, "a code for a class", "classes")


def is_class_row(name: str, values: Floats) -> bool:
    words, present = phrase(name), values[~np.isnan(values)]
    headed = _CLASS.fullmatch(words) or _PERHAPS_CLASS.fullmatch(words)
    return bool(headed and is_whole(present) and 2 * len(np.unique(present)) <= len(present))


class Positions:
    """Which columns say where a row lies. That depends on the headings beside them."""

    def __init__(self, columns: list[Column]) -> None:
        self.on_sequence = any(_SEQUENCE.fullmatch(phrase(c.name)) for c in columns)
        self.points = [c for c in columns if self._is_point(c)]

    def _is_point(self, column: Column) -> bool:
        words = phrase(column.name)
        if self.on_sequence and _ON_SEQUENCE.fullmatch(words):
            return column.is_text or is_whole(column.values)
        return bool(_POSITION.fullmatch(words)) and is_whole(column.values)

    def __contains__(self, column: Column) -> bool:
        words = phrase(column.name)
        if _SEQUENCE.fullmatch(words):
            return is_whole(column.values)
        alone = not self.on_sequence and len(self.points) == 1
        if alone and words in ("start", "begin", "end", "stop") and self._is_point(column):
            raise _ask(column, "a position", "positions")
        length = _LENGTH.fullmatch(words)
        if not length or len(self.points) < 2 or not is_whole(column.values):
            return self._is_point(column)
        spans = (np.abs(a.values - b.values) for a in self.points for b in self.points)
        if self.on_sequence or any((np.abs(s - column.values) <= 1).mean() > 0.9 for s in spans):
            return True
        raise _ask(column, "the span between two positions", "positions")
