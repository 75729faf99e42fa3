"""Keeps a coding agent's place from one session to the next.

The names in `__all__` are the whole public API. Every submodule is private.
"""

TYPE_CHECKING = False  # every hook passes through here, and `typing` is slow to import
if TYPE_CHECKING:
    from handoff_tools.arrays.history import diagnose, repair
    from handoff_tools.sessions.findings import Finding
    from handoff_tools.system.errors import ContinuityError
    from handoff_tools.writer import HandoffWriter

__version__ = "0.3.0"
__all__ = ["ContinuityError", "Finding", "HandoffWriter", "diagnose", "repair"]

_HOMES = {
    "ContinuityError": "system.errors",
    "Finding": "sessions.findings",
    "HandoffWriter": "writer",
    "diagnose": "arrays.history",
    "repair": "arrays.history",
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    from handoff_tools.system import errors, platform

    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if platform.IS_WINDOWS and name != "ContinuityError":
        raise errors.ContinuityError(platform.NEEDS_WSL)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
