"""Learning curves as a figure and as files. Matplotlib is imported only when they are drawn."""

import contextlib
import io
import os
import re
import sys
import threading
from collections.abc import Iterator

lazy import matplotlib
lazy from matplotlib.figure import Figure

from rmlang.model.comparison import Results
from rmlang.views.svg import FONT
lazy from rmlang.views.results.figure import draw

_NO_METADATA = frozendict.fromkeys(["Creator", "Date", "Format", "Type"])
_settings_lock = threading.Lock()
"""Matplotlib has one set of settings for all threads."""


def curves_figure(results: Results) -> Figure:
    """Follows the user's Matplotlib settings, which the files below do not."""
    _import_matplotlib()
    with _settings_lock:
        return draw(results)


def curves_svg(results: Results) -> str:
    with _laid_out(results) as figure:
        return _svg(figure)


def curves_svg_and_pdf(results: Results) -> tuple[str, bytes]:
    with _laid_out(results) as figure:
        figure.savefig(pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
        return _svg(figure), pdf.getvalue()


@contextlib.contextmanager
def _laid_out(results: Results) -> Iterator[Figure]:
    _import_matplotlib()
    with _settings_lock, matplotlib.rc_context():
        matplotlib.rcdefaults()
        # Text stays text, ids repeat, and fonts are not Type 3, which publishers refuse.
        matplotlib.rcParams.update(
            {"svg.fonttype": "none", "svg.hashsalt": "rmlang", "pdf.fonttype": 42}
        )
        figure = draw(results)
        # Once, and not again for each file.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        yield figure


def _svg(figure: Figure) -> str:
    """Fit to stand in a page: with no prologue, no style sheet, and fonts that readers have."""
    figure.savefig(document := io.StringIO(), format="svg", metadata=dict(_NO_METADATA))
    svg = document.getvalue().partition("<svg ")[2]
    svg = re.sub(r"<style.*?</style>", "", svg, count=1)
    svg = re.sub(r'(<text style="[^"]*?)font-family: [^;"]*(; )?', r"\1", svg)
    return f'<svg font-family="{FONT}" stroke-linejoin="round" {svg}'


def _import_matplotlib() -> None:
    """The import fails if MPLBACKEND names a backend that is not installed. A notebook passes its
    own on to the commands that it starts, and we need none."""
    if "matplotlib" in sys.modules or not (backend := os.environ.get("MPLBACKEND")):
        return
    del os.environ["MPLBACKEND"]
    try:
        settings = matplotlib.rcParams
    finally:
        os.environ["MPLBACKEND"] = backend
    with contextlib.suppress(ValueError):
        settings["backend"] = backend
