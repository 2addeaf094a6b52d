"""A picture as a PDF page, with its fonts embedded."""

import json
from collections.abc import Iterator
from xml.etree import ElementTree

lazy import typst

_PAGE = b"""
#let (svg, width, labels) = json(bytes(sys.inputs.picture))
#let px = 0.75pt
#set page(width: auto, height: auto, margin: 0pt)
#set text(font: ("Helvetica", "Arial", "Libertinus Serif"), top-edge: "baseline")
#image(bytes(svg), width: width * px)
#for (x, y, words, size, fill, weight, centred) in labels {
  let label = text(words, size: size * px, fill: rgb(fill), weight: weight)
  context {
    let own = measure(label).width
    let shift = if centred { own / 2 } else { 0pt }
    place(top + left, dx: x * px - shift, dy: y * px, box(width: own + 1pt, label))
  }
}
"""


def pdf_of(svg: str) -> bytes:
    root = ElementTree.fromstring(svg)
    labels = list(_take_labels(root, 0, 0))
    picture = ElementTree.tostring(root, "unicode"), float(root.attrib["width"]), labels
    return typst.compile(_PAGE, sys_inputs={"picture": json.dumps(picture)}, pdf_tags=False)


def _take_labels(group: ElementTree.Element, left: float, top: float) -> Iterator[list[object]]:
    """Inside an SVG, Typst piles up the letters of Indic scripts. It sets them well on a page."""
    for element in list(group):
        attributes, words = element.attrib, element.text or ""
        if attributes.get("transform", "").startswith("translate("):
            x, y = map(float, attributes["transform"].removeprefix("translate(")[:-1].split())
            yield from _take_labels(element, left + x, top + y)
        elif any(char.isalpha() and not char.isascii() for char in words):
            group.remove(element)
            yield [
                left + float(attributes["x"]),
                top + float(attributes["y"]),
                words,
                float(attributes["font-size"]),
                attributes["fill"],
                attributes.get("font-weight", "regular"),
                attributes.get("text-anchor") == "middle",
            ]
