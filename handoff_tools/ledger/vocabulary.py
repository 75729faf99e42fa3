"""The fields of a ledger, and the names that people give them."""

import re
import unicodedata
from enum import StrEnum
from functools import cache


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
    RESOLVED = "Resolved"  # blockers and questions that are closed, which is not work done
    RULES = "Rules"
    TRIED = "Tried"
    FILES = "Working Set"
    MODIFIED = "Modified"
    CREATED = "Created"
    BRANCH = "Branch"
    TRANSCRIPT = "From the transcript"
    STATE = "State"  # holds other fields and no items of its own


STEPS = (Field.NOW, Field.NEXT)
PROGRESS = (Field.DONE, Field.NOW, Field.NEXT, Field.BLOCKED)
PROMISES = (Field.NOW, Field.NEXT, Field.BLOCKED, Field.TIME_SENSITIVE)
OPEN = (*PROMISES, Field.QUESTIONS)
TRACKED = (None, Field.STATE, Field.DONE, *OPEN)  # under these, an item's own status counts
WITH_REASONS = (Field.DECISIONS, Field.DROPPED, Field.RESOLVED, Field.TRIED)
WORKING_SET = (Field.FILES, Field.MODIFIED, Field.CREATED)

# Names are compared without case, accents, emoji, numbering or bracketed notes.
# A name that ends in `*` may also be a part of a longer heading.
NAMES = {
    Field.GOAL: """goal, goals, task, current task, current goal, objective, objectives, mission,
        north star, session purpose, session goal, feature, focus, purpose, objetivo, objectif,
        ziel, цель, 目标, 目標, 当前目标, 目的""",
    Field.DONE: """done, completed, complete, finished, accomplished, accomplishments, already did,
        already done, this session, key accomplishments, what was done*, what was accomplished*,
        what was completed*, what this session did, what we did, what i did, what's done,
        work done, work completed, completed work, completed tasks, completed items,
        recently completed, done so far, completed so far, completed today, done this session,
        completed this session, completed in this session, accomplished this session,
        hecho, completado, terminé, fait, erledigt, сделано, выполнено, готово,
        concluído, feito, completato, fatto, abgeschlossen, yapılanlar, 완료, 완료된 작업,
        已完成, 完成, 完了, 完了済み, 完了したこと""",
    Field.NOW: """now, in progress, work in progress, wip, doing, ongoing, current focus,
        current phase, current work, currently at, working on, currently working on,
        en curso, en progreso, ahora, en cours, in arbeit, сейчас, в работе, в процессе,
        em andamento, in corso, 진행 중, 进行中, 進行中, 作業中""",
    Field.NEXT: """next, next steps*, next step, next action, next actions*, next task, next tasks,
        next up, up next, what's next, what's left, action items, pending, pending tasks,
        pending work, remaining, remaining work, remaining tasks, todo, todos, to do, todo items,
        what remains, work remaining, what to do next*, next session, for next session,
        for the next session, next priorities, immediate priorities, next move, still to do,
        task queue, open priorities, planned, not started, próximos pasos, siguientes pasos,
        pendiente, pendientes, prochaines étapes, à faire, nächste schritte, далее,
        open tasks, outstanding work, outstanding tasks, where to pick up, pick up here,
        resume here, próximos passos, prossimi passi, da fare, offene aufgaben, volgende stappen,
        następne kroki, sonraki adımlar, 다음 작업, 다음 단계, 待办事项, 残タスク,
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
    Field.RESOLVED: "resolved, resolved blockers, resolved questions, answered questions",
    Field.RULES: """rules, constraints, guardrails, ground rules, reglas, restricciones, règles,
        contraintes, regeln, правила, ограничения, 规则, 约束, 制約""",
    Field.TRIED: """tried, dead ends, failed approaches, failed attempts, what didn't work,
        what did not work""",
    Field.FILES: """working set, artifacts, files, key files, relevant files, important files,
        file operations, archivos, файлы, 关键文件*""",
    Field.MODIFIED: "files modified, files changed, modified files, changed files",
    Field.CREATED: "files created, created files, new files",
    Field.BRANCH: "branch, current branch",
    Field.TRANSCRIPT: "from the transcript",
    Field.STATE: """state, status, progress, ledger, resume context, current state, current status,
        tasks, tâches, tareas, session ledger, session handoff, estado, состояние, 当前状态""",
}

# Too general to mean files anywhere but inside a working set.
_FILE_GROUPS = {"modified": Field.MODIFIED, "created": Field.CREATED, "read": Field.FILES}

# A goal under one of these is often only a status line, and gives way to any other.
TASK_OR_TASKS = "task s"  # the plain words of the heading "Task(s)"
WEAK_GOALS = {"task", TASK_OR_TASKS, "current task"}
# An unknown heading with one of these words tracks work; under any other, a box may be reference.
_TRACKING = (
    r"\b(?:status|progress|phases?|stages?|steps?|tasks?|plan|todo|estado|статус)\b|进度|状态"
)
_REFERENCE = r"checklist|template|\b(?:every|each|how to|test plan)\b|чек|清单"

_LONGEST_NAME = 120
_NOTE = r"\([^()]*\)|\[[^\[\]]*\]|\s[-–—]\s.*"
_NUMBER = r"^(?:\d+ )+"
_LETTERING = r"^\W*(?:(?:[a-z]|[ivx]+)[.)] |[一二三四五六七八九十]+[、.])"
_JOINER = r"[/&+,]| and "
_PLACEHOLDER = r"""(?ix) (?!\\)[\W_]*
    (?: (?:none|nothing|no\ (?:known\ |current\ |open\ )?(?:blockers?|questions))
        (?:\ (?:yet|active|identified|known|currently|pending|outstanding|open|blocking|blocked
              |remaining|now|so\ far|for\ now|right\ now|at\ present|in\ progress|this\ session
              |at\ (?:this|the)\ (?:time|moment|point)))*
      | n/a|not\ set|tbd|нет|无|暂无|なし|特になし|ninguno|ninguna|nada|aucun|aucune|keine )
    (?: [\W_]* | [*_)]*(?:[.,;:!]\ |\ ?[–—(]|\ -+\ ).{0,80} )"""


# A whole sentence that says the same.
_THINGS = (
    r"(?:work|blockers?|blocks|tasks?|steps?|questions?|issues?|items?|actions?|problems?|todos?)"
)
_NOTHING = (
    rf"(?:there (?:is|are) |currently )?(?:no (?:\w+ ){{0,2}}{_THINGS}|nothing|none)"
    r"(?: (?:is|are|was|has|have|been|else|more|further|left|to|do|under|way|underway|at|the"
    r"|this|in"
    r"|for|now|moment|time|present|progress|pending|remains?|remaining|needed|required|planned|open"
    r"|blocking|blocked|known|outstanding|active|currently|right|identified|here|us|yet|queued))*"
    r"|(?:all|everything)(?: \w+){0,2} (?:done|completed?|finished)"
    rf"|(?:\w+ ){{0,2}}(?:проблем|блокеров|задач|вопросов) (?:\w+ )?нет"
    rf"|нет (?:\w+ )?(?:проблем|блокеров|задач|вопросов)"
    r"|(?:no hay|sin) (?:bloque\w+|tareas|pendientes|preguntas)(?: \w+){0,3}"
    r"|nada (?:pendiente|en curso|que hacer)"
    r"|(?:es gibt |derzeit |aktuell )*(?:keine (?:\w+ )?(?:blocker|aufgaben|fragen|probleme)"
    r"|nichts (?:mehr )?(?:zu tun|offen))"
    r"|nenhuma? (?:pendencia|tarefa|bloqueio)(?: \w+){0,3}"
    r"|aucune? (?:blocage|tache|question)(?: \w+){0,3}|rien (?:a faire|en cours|a signaler)"
    r"|(?:目前|当前)?(?:暂无|没有|无)\w{0,4}(?:阻塞|问题|任务|待办)\w{0,2}|(?:現在|特に|残作業|ブロッカー|課題|問題|タスク|は){1,4}(?:ありません|なし)"
)


def plain(text: str) -> str:
    """The words of `text` alone: no case, accents, punctuation or emoji."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    letters = re.sub(r"[\u0300-\u036f\ufe0f\u2139]", "", letters)
    return " ".join(re.findall(r"[^\W_]+", letters))


@cache
def _fields_by_name(ending: str = "") -> dict[str, Field]:
    """By the plain words of each name in `NAMES` that has this ending."""
    entries = ((name.strip(), field) for field, names in NAMES.items() for name in names.split(","))
    return {plain(name): field for name, field in entries if name.endswith(ending)}


def field_named(label: str, *, among_files: bool = False, heading: bool = False) -> Field | None:
    """The field that a label names, or None if it names none or several."""
    if len(label) > _LONGEST_NAME:
        return None
    label = unicodedata.normalize("NFKC", label).casefold().replace("(s)", "s")
    label = re.sub(_LETTERING, "", re.sub(_NOTE, " ", label))
    name = re.sub(_NUMBER, "", plain(label))
    if among_files and name in _FILE_GROUPS:
        return _FILE_GROUPS[name]
    known = _fields_by_name()
    if name in known:
        return known[name]
    found = {known.get(re.sub(_NUMBER, "", plain(part))) for part in re.split(_JOINER, label)}
    if heading:
        found |= {field for part, field in _fields_by_name("*").items() if part in name}
    found -= {None}
    return found.pop() if len(found) == 1 else None


def is_only_a_name(label: str) -> bool:
    """Whether a label says nothing beyond which field follows."""
    return plain(label) in _fields_by_name() or plain(label) in _FILE_GROUPS


def is_bare(placeholder: str) -> bool:
    """Whether a placeholder says nothing more, as "Branch archived. No pending work" does."""
    clauses = [each for each in re.split(r"[.,;:!] +| [-–—] |[–—(]", placeholder) if plain(each)]
    return len(clauses) < 2 or all(is_placeholder(c) or plain(c) == "all clear" for c in clauses)


def is_placeholder(text: str) -> bool:
    """Whether `text` stands for "no items", as `(none)` and `None - all clear` do."""
    if len(text) > _LONGEST_NAME or text.startswith("\\"):
        return False
    clauses = re.split(r"[.;!] +| [-–—] ", text)
    if clauses[1:] and re.fullmatch(r"(?:\w+ ){1,3}is (?:complete|done)", plain(clauses[-1])):
        clauses.pop()  # it only gives the reason
    last = unicodedata.normalize("NFC", plain(clauses[-1]))
    may_deny = re.search(
        r"no|all|every|нет|sin|nada|kein|nichts|nenhum|aucun|rien|[无没あな]", last
    )
    return bool(re.fullmatch(_PLACEHOLDER, text) or (may_deny and re.fullmatch(_NOTHING, last)))


def tracks_work(heading: str) -> bool:
    """Whether the boxes and statuses under a heading that names no field are this work's own."""
    return bool(re.search(_TRACKING, plain(heading))) and not is_reference(heading)


def is_reference(heading: str) -> bool:
    """Whether a heading says that its list is to be used again and again."""
    return bool(re.search(_REFERENCE, plain(heading)))
