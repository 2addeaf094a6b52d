"""How values print and draw themselves. Views lie above the model, so they are handed in."""

from collections.abc import Callable
from typing import Any, TypedDict

lazy from matplotlib.figure import Figure

type _Drawing = Callable[[Any], Figure]
"""An alias is evaluated late. `TypedDict` reads its annotations, which would import Matplotlib."""


class Views(TypedDict, total=False):
    world_svg: Callable[[Any], str]
    machine_svg: Callable[[Any], str]
    machine_source: Callable[[Any], str]
    dfa_svg: Callable[[Any], str]
    results_text: Callable[[Any], str]
    results_html: Callable[[Any], str]
    results_figure: _Drawing


views: Views = {}
"""Filled by `import rmlang`."""
