"""The fields of a ledger, and the names that people give them."""

import re
import unicodedata
from enum import StrEnum


class Field(StrEnum):
    """What a part of a ledger means. The value is the heading that we write for it."""

    GOAL = "Goal"
    DONE = "Done"
    NOW = "Now"
    NEXT = "Next"
    BLOCKED = "Blocked"
    TIME_SENSITIVE = "Time-Sensitive"
    QUESTIONS = "Open Questions"
    DECISIONS = "Key Decisions"
    DROPPED = "Dropped"
    FILES = "Working Set"
    MODIFIED = "Modified"
    CREATED = "Created"
    BRANCH = "Branch"
    TRANSCRIPT = "From the transcript"
    STATE = "State"  # holds other fields and no items of its own


PROGRESS = (Field.DONE, Field.NOW, Field.NEXT, Field.BLOCKED)
PROMISES = (Field.NOW, Field.NEXT, Field.BLOCKED, Field.TIME_SENSITIVE)
WORKING_SET = (Field.FILES, Field.MODIFIED, Field.CREATED)

# Names are compared without case, accents, emoji, numbering or bracketed notes.
# A name that ends in `*` may also be a part of a longer heading.
NAMES = {
    Field.GOAL: """goal, goals, task, current task, current goal, objective, objectives, mission,
        north star, session purpose, session goal, objetivo, objectif, ziel, цель, 目标, 目標,
        当前目标, 目的""",
    Field.DONE: """done, completed, complete, finished, accomplished, accomplishments, already did,
        already done, this session, key accomplishments, what was done*, what was accomplished*,
        what was completed*, what this session did, what we did, what i did, what's done,
        work done, work completed, completed work, completed tasks, completed items,
        recently completed, done so far, completed so far, completed today, done this session,
        completed this session, completed in this session, accomplished this session,
        hecho, completado, terminé, fait, erledigt, сделано, выполнено, готово,
        已完成, 完成, 完了, 完了済み, 完了したこと""",
    Field.NOW: """now, in progress, work in progress, wip, doing, ongoing, current focus,
        current phase, current work, currently at, working on, currently working on,
        en curso, en progreso, ahora, en cours, in arbeit, сейчас, в работе, в процессе,
        进行中, 進行中, 作業中""",
    Field.NEXT: """next, next steps*, next step, next action, next actions*, next task, next tasks,
        next up, up next, what's next, what's left, action items, pending, pending tasks,
        pending work, remaining, remaining work, remaining tasks, todo, todos, to do, todo items,
        what remains, work remaining,
        task queue, open priorities, planned, not started, próximos pasos, siguientes pasos,
        pendiente, pendientes, prochaines étapes, à faire, nächste schritte, далее,
        следующие шаги, 下一步*, 待办, 次のステップ*, 次にやること, 次のアクション""",
    Field.BLOCKED: """blocked, blocker, blockers, blocked by, blocked on, current blockers,
        blocking issues, waiting on, waiting for, bloqueado, bloqueos, bloqué, blockiert,
        currently blocked, bloqueadores, блокеры, заблокировано, 阻塞, ブロッカー""",
    Field.TIME_SENSITIVE: """time sensitive, deadline, deadlines, due dates, plazos, échéances,
        fristen, сроки, 截止日期, 期限""",
    Field.QUESTIONS: """open questions*, open question, questions, unknowns, unresolved questions,
        preguntas abiertas, questions ouvertes, offene fragen, вопросы, открытые вопросы,
        待确认, 未解決の質問""",
    Field.DECISIONS: """key decisions*, decisions, decisions made, decisions already made,
        architecture decisions, design decisions, technical decisions, key technical decisions,
        decisiones, entscheidungen, решения, 关键决策, 決定事項""",
    Field.DROPPED: "dropped, cancelled, canceled, abandoned, won't do",
    Field.FILES: """working set, artifacts, files, key files, relevant files, important files,
        file operations, archivos, файлы, 关键文件*""",
    Field.MODIFIED: "files modified, files changed, modified files, changed files",
    Field.CREATED: "files created, created files, new files",
    Field.BRANCH: "branch, current branch",
    Field.TRANSCRIPT: "from the transcript",
    Field.STATE: """state, status, progress, ledger, resume context, current state, current status,
        tasks, session ledger, session handoff, estado, состояние, 当前状态""",
}

# Too general to mean files anywhere but inside a working set.
_FILE_GROUPS = {"modified": Field.MODIFIED, "created": Field.CREATED, "read": Field.FILES}

_LONGEST_NAME = 120
_NOTE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\s[-–—]\s.*")
_NUMBER = re.compile(r"^(?:\d+ )+")
_LETTERING = re.compile(r"^\W*(?:(?:[a-z]|[ivx]+)[.)] |[一二三四五六七八九十]+[、.])")
_JOINER = re.compile(r"[/&+,]| and ")
_PLACEHOLDER = re.compile(
    r"""(?!\\)[\W_]*
    (?: (?:none|nothing|no\ (?:known\ |current\ |open\ )?(?:blockers?|questions))
        (?:\ (?:yet|active|identified|known|currently|pending|outstanding|open|blocking|blocked
              |remaining|now|so\ far|for\ now|right\ now|at\ present|in\ progress|this\ session
              |at\ (?:this|the)\ (?:time|moment|point)))*
      | n/a|not\ set|tbd|нет|无|暂无|なし|特になし|ninguno|ninguna|nada|aucun|aucune|keine )
    (?: [\W_]* | [*_)]*(?:[.,;:!]\ |\ ?[–—(]|\ -+\ ).{0,80} )""",
    re.IGNORECASE | re.VERBOSE,
)


def plain(text: str) -> str:
    """The words of `text` alone: no case, accents, punctuation or emoji."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    letters = re.sub(r"[\u0300-\u036f\ufe0f\u2139]", "", letters)
    return " ".join(re.findall(r"[^\W_]+", letters))


_ENTRIES = [(name.strip(), field) for field, names in NAMES.items() for name in names.split(",")]
_WHOLE = {plain(name): field for name, field in _ENTRIES}
_PARTS = {plain(name): field for name, field in _ENTRIES if name.endswith("*")}


def field_named(label: str, *, among_files: bool = False, heading: bool = False) -> Field | None:
    """The field that a label names, or None if it names none or several."""
    if len(label) > _LONGEST_NAME:
        return None
    label = _NOTE.sub(" ", unicodedata.normalize("NFKC", label).casefold().replace("(s)", "s"))
    label = _LETTERING.sub("", label)
    name = _NUMBER.sub("", plain(label))
    if among_files and name in _FILE_GROUPS:
        return _FILE_GROUPS[name]
    if name in _WHOLE:
        return _WHOLE[name]
    found = {_WHOLE.get(_NUMBER.sub("", plain(part))) for part in _JOINER.split(label)}
    if heading:
        found |= {field for part, field in _PARTS.items() if part in name}
    found -= {None}
    return found.pop() if len(found) == 1 else None


def is_only_a_name(label: str) -> bool:
    """Whether a label says nothing beyond which field follows."""
    return plain(label) in _WHOLE or plain(label) in _FILE_GROUPS


def is_placeholder(text: str) -> bool:
    """Whether `text` stands for "no items", as `(none)` and `None - all clear` do."""
    return len(text) <= _LONGEST_NAME and bool(_PLACEHOLDER.fullmatch(text))
