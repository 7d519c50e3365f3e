"""Finding fonts for names in any script."""

import contextlib
import dataclasses
import functools
import re
import warnings
from collections.abc import Iterable
from typing import Any

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

# matplotlib ships this font of boxes, and is silent if it is asked for by name.
_BOXES = "Last Resort High-Efficiency"


class MissingFontWarning(UserWarning):
    """Some characters of the names are in no installed font."""


def _covered(font: Any, characters: Iterable[str]) -> set[str]:
    return {character for character in characters if font.get_char_index(ord(character))}


def _register(entry: Any) -> str:
    """A family name of our own for this font, so that what other names mean does not change.

    It serves for bold text too, since matplotlib logs a complaint about every missing weight.
    """
    name, known = f"{entry.name} for fastclust", font_manager.fontManager.ttflist
    if all(other.name != name for other in known):
        plain = dataclasses.replace(entry, name=name, style="normal")
        known.extend(dataclasses.replace(plain, weight=weight) for weight in (400, 700))
    return name


@functools.lru_cache(maxsize=32)
def _search(characters: frozenset[str], paths: tuple[str, ...]) -> tuple[list[Any], set[str]]:
    """A few fonts that hold these characters between them, and the characters left over."""
    candidates = []
    for path in paths:
        # Matplotlib cannot draw with a damaged font, or with one of bitmaps.
        with contextlib.suppress(OSError, RuntimeError, ValueError):
            font = FT2Font(path)
            if (held := _covered(font, characters)) and not re.search(
                "last ?resort", font.family_name, re.IGNORECASE
            ):
                candidates.append((font_manager.ttfFontProperty(font), held))
    candidates.sort(
        key=lambda c: (c[0].style != "normal", abs(c[0].weight - 400), "Sans" not in c[0].name)
    )
    chosen, left = [], set(characters)
    while any(held & left for _, held in candidates):
        entry, held = max(candidates, key=lambda candidate: len(candidate[1] & left))
        chosen.append(entry)
        left -= held
    return chosen, left


def families_for(names: Iterable[Any]) -> list[str] | None:
    """Matplotlib's font families, then others for what they lack; None if they lack nothing.

    Characters that no installed font has get one warning, in place of one each at every draw.
    """
    if (text := "".join(map(str, names))).isascii():
        return None
    lacking = {character for character in set(text) if not character.isascii()}
    families = list(font_manager.FontProperties().get_family())
    for family in families:
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        lacking -= _covered(FT2Font(path), lacking)
    if not lacking:
        return None
    known = font_manager.fontManager.ttflist
    # Matplotlib's list is cached on disk, so it lacks the fonts that were installed since.
    paths = {*(str(entry.fname) for entry in known), *font_manager.findSystemFonts()}
    entries, left = _search(frozenset(lacking), tuple(sorted(paths)))
    families += map(_register, entries)
    if visible := sorted(filter(str.isprintable, left)):
        warnings.warn(
            f"No installed font has some characters of the names, such as {visible[0]} "
            f"(U+{ord(visible[0]):04X}), so pictures show them as boxes on this machine. Install a "
            "font for their script, such as one of the Noto family, and draw again.",
            MissingFontWarning,
            stacklevel=4,
        )
    if left and any(entry.name == _BOXES for entry in known):
        families.append(_BOXES)
    elif left:
        warnings.filterwarnings("ignore", rf"Glyph ({'|'.join(str(ord(c)) for c in left)}) \(")
    return families
