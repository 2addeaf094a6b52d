"""Where the grammar and the examples are."""

from pathlib import Path


def bundled(name: str) -> Path:
    """A folder that a wheel has inside the package, and a checkout has beside it."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
