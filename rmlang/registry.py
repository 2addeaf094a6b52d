"""Things that are known by name: rmlang's own, and those that users register."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from rmlang.diagnostics import error


class Registry[Entry](Mapping[str, Entry]):
    """A user's later entry replaces an earlier one, as when a notebook's cell is run again."""

    def __init__(self, what: str, reserved: Iterable[str] = ()) -> None:
        self._what, self._reserved = what, set(reserved)
        self._entries: dict[str, Entry] = {}
        self._by_module: dict[tuple[str, str], Entry] = {}

    def __getitem__(self, name: str) -> Entry:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._entries))

    def __len__(self) -> int:
        return len(self._entries)

    def add_built_in(self, name: str, entry: Entry) -> None:
        self._reserved.add(name)
        self._entries[name] = entry

    def add(self, name: str, entry: Entry, code: object) -> None:
        if name in self._reserved:
            message = f"`{name}` is the name of a built-in {self._what}"
            raise error(message, help=f"choose another, such as `my_{name}`")
        module = getattr(code, "__module__", None) or ""
        self._entries[name] = self._by_module[name, module.partition(".")[0]] = entry

    def prefer(self, modules: Collection[str]) -> None:
        """Let these top-level modules' entries stand, whichever others were imported since."""
        owners: dict[str, str] = {}
        for (name, module), entry in list(self._by_module.items()):
            if module in modules:
                if (owner := owners.setdefault(name, module)) != module:
                    raise error(
                        f"both `{owner}` and `{module}` register the {self._what} `{name}`",
                        help="give one of them another name",
                    )
                self._entries[name] = entry
