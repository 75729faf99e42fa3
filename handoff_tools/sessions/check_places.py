"""The part of a monorepo that a check is confined to."""

from typing import NamedTuple

from handoff_tools.sessions.checks import Check


class CheckPlace(NamedTuple):
    """The names of a folder's path. With none, it is the whole project."""

    names: tuple[str, ...]
    is_from_root: bool  # else only the end is known, as of `../api`, `$ROOT/api` or a package

    def takes_in(self, other: "CheckPlace") -> bool:
        """Whether it is the same folder as far as can be told, or one above it."""
        if self.is_from_root and other.is_from_root:
            return other.names[: len(self.names)] == self.names
        ends = zip(reversed(self.names), reversed(other.names), strict=False)
        return all(own == others for own, others in ends)


def place_of(check: Check) -> CheckPlace:
    """Its package, taken to be named after its folder, or else the folder in which it runs."""
    if check.packages:
        (package,) = check.packages  # as `checks_in` gives it
        names = _known_end(package.strip("."))  # pnpm's `ui...` is `ui` and what it needs
        has_scope = package.startswith("@")  # which is no folder
        return CheckPlace(names[-1:] if has_scope else names, is_from_root=False)
    names = _known_end(check.folder)
    return CheckPlace(names, is_from_root=check.is_folder_sure and "/".join(names) == check.folder)


def _known_end(path: str) -> tuple[str, ...]:
    """The names of a path, after any that only the shell could expand."""
    names: list[str] = []
    for name in path.split("/"):
        if name == "-" or "$" in name or name.startswith("~"):
            names = []
        elif name.strip("."):
            names.append(name)
    return tuple(names)
