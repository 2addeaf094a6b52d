"""How values print and draw themselves. Views lie above the model, so they are handed in."""

from collections.abc import Callable
from typing import Any, Literal

type View = Literal[
    "world_svg", "machine_svg", "machine_source", "dfa_svg", "results_text", "results_html"
]

views: dict[View, Callable[[Any], str]] = {}
"""Filled by `import rmlang`."""
