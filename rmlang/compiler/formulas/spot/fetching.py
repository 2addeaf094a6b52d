"""A script: `fetching.py VERSION FOLDER` installs conda-forge's Spot as FOLDER/prefix.

If that fails, it prints the cause.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler

_NEEDED = {"spot", "libgcc", "libstdcxx", "libcxx"}
"""The package also asks for Python and Graphviz, 500 MB that its programs do without."""
_REQUEST_SECONDS = 300
"""Enough for the largest download, of some 50 MB, on a slow line."""


async def fetch(version: str, folder: Path) -> None:
    mirror = os.environ.get("CONDA_CHANNEL_ALIAS")
    channel = rattler.Channel("conda-forge", rattler.ChannelConfig(mirror) if mirror else None)
    client = rattler.Client(timeout=_REQUEST_SECONDS)
    records = await rattler.solve(
        [channel],
        [f"spot {version}.*"],
        gateway=rattler.Gateway(folder / "index", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        [record for record in records if record.name.normalized in _NEEDED],
        folder / "prefix",
        cache_dir=folder / "packages",
        execute_link_scripts=False,
        show_progress=False,
        client=client,
    )


if __name__ == "__main__":
    try:
        asyncio.run(fetch(sys.argv[1], Path(sys.argv[2])))
    except Exception as failure:
        print(str(failure).strip().partition("\n")[0])
        sys.exit(1)
