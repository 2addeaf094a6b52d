"""What a run folder holds of an environment that was handed over in Python."""

import re
from dataclasses import asdict

from rmlang.files.records import Json
from rmlang.files.run_folder import RunFolder
from rmlang.model.external import EnvironmentObject

# In folders without the key `environment_object`, these were added to the spec's text.
_ADDED_BLOCK = re.compile(
    r'\n\nenvironment gymnasium \{ id = "python/\w+"'
    r"(?:; discount = ([^;}]+?))?(?:; horizon = ([^;}]+?))? \}\n\Z"
)
_ADDED_DEFINITION = re.compile(r'("?)([^\s",{]+|(?<=")[^"]+)\1 = info\("\2"\)')


def object_json(handed: EnvironmentObject | None) -> Json | None:
    return asdict(handed.unnamed) if handed else None


def stored_object(folder: RunFolder) -> EnvironmentObject | None:
    if record := folder.manifest.get("environment_object"):
        return EnvironmentObject(**record).unnamed
    if not (added := _ADDED_BLOCK.search(folder.sources[0].text)):
        return None
    discount, horizon = (None if text is None else float(text) for text in added.groups())
    return EnvironmentObject("", discount, None if horizon is None else int(horizon), False).unnamed


def as_written(folder: RunFolder) -> set[str]:
    """The texts that the user may have given for the folder's sources."""
    texts = {_ADDED_BLOCK.sub("", source.text).rstrip() for source in folder.sources}
    if _ADDED_BLOCK.search(folder.sources[0].text):
        texts |= {_ADDED_DEFINITION.sub(r"\1\2\1", text) for text in texts}
    return texts
