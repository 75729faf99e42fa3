"""Which commands must not be repeated: commits, pushes, comments, releases."""

import re

from handoff_tools.sessions.shell import commands_in, git_verb

_PUBLISHING = (
    r"git (?:commit|push|merge(?!-)|revert|cherry-pick|tag (?!-[ln]|--(?!annot|sign|mess|force)))"
    r"|(?:gh|glab) (?:pr|mr|issue|release) (?:create|comment|note|merge|close|review|edit|ready)"
    r"|gh api (?!graphql(?!.*mutation)|.*(?:-X|--method) ?GET)"
    r".*(?:(?:-X|--method) ?(?:POST|PUT|PATCH|DELETE)|-[fF] )"
    r"|(?:npm|pnpm|yarn|cargo|uv|poetry) publish|twine upload|docker push"
    r"|(?:terraform|kubectl) apply|helm (?:install|upgrade)"
)


def is_publication(words: list[str]) -> bool:
    """Whether one simple command is such."""
    is_trial = not {"--dry-run", "--help", "--abort"}.isdisjoint(words)
    return bool(re.match(_PUBLISHING, " ".join(_plain(words))[:500])) and not is_trial


def publications_in(command: str) -> list[str]:
    """The parts of a shell line that are."""
    if not re.search(r"git|gh |glab|publish|upload|push|apply|helm", command):
        return []
    found = []
    for words in filter(is_publication, commands_in(command)):
        # A message often comes from a here-document, whose first line says enough.
        subject = re.search(r"\$\(cat <<-?\s*\S+\n\s*(.+)", command)
        shown = (subject[1] if subject and "<<" in word else word for word in _plain(words))
        found.append(" ".join(f'"{word}"' if " " in word else word for word in shown))
    return found


def _plain(words: list[str]) -> list[str]:
    """A command without git's own options."""
    return ["git", *verb] if (verb := git_verb(words)) else words
