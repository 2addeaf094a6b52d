"""Users' names as Matplotlib text: never a formula, never too wide, and in a font that has them."""

import contextlib
import textwrap

from matplotlib import rcParams
from matplotlib.font_manager import fontManager
from matplotlib.ft2font import FT2Font

from rmlang.views.svg import printable

_MOST_CHARACTERS = 120
_BOXES = "Last Resort High-Efficiency"
"""A font with a box for every letter. Matplotlib warns when it has to turn to it unasked."""


def label(name: str, columns: int) -> str:
    """A very long name loses its middle, since names of one figure mostly differ at an end."""
    half = _MOST_CHARACTERS // 2
    name = name if len(name) <= _MOST_CHARACTERS else f"{name[:half]}…{name[-half:]}"
    return textwrap.fill(printable(name), columns).replace("$", r"\$")


def font_families(text: str) -> list[str]:
    """The usual font, and then fonts of this machine for the letters that it may lack."""
    families: list[str] = [*rcParams["font.family"]]
    missing = {char for char in text if not char.isascii()}
    regular = [one for one in fontManager.ttflist if one.weight == 400 and one.name != _BOXES]
    regular.sort(key=lambda one: (one.name != "DejaVu Sans", "Sans" not in one.name, one.name))
    for entry in regular:
        if not missing:
            break
        with contextlib.suppress(OSError, RuntimeError):  # Removed since it was listed, or broken.
            font = FT2Font(entry.fname, face_index=entry.index)
            found = {char for char in missing if font.scalable and font.get_char_index(ord(char))}
            families += [entry.name] if found else []
            missing -= found
    return [*families, _BOXES] if missing else families
