"""The command `transcript`."""

import shlex
from typing import Annotated

from typer import Argument, Option

from handoff_tools.briefing.pages import pages_of
from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.clients import session_id_in_environment, title_of
from handoff_tools.jobs.transcript import WholeTask, whole_task
from handoff_tools.sessions.our_words import BRIEFING_CAUTION
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import code, count, one_line
from handoff_tools.tasks.task import Asker


def transcript(
    task: Annotated[
        str | None,
        Argument(
            help="Its id or branch, or the id of one of its sessions; by default as in `load`."
        ),
    ] = None,
    find: Annotated[
        str, Option(metavar="TEXT", help="Only the entries that hold this text, in any case.")
    ] = "",
    page: Annotated[int, Option(min=1, metavar="N", help="1 is the latest page.")] = 1,
    _: opt.Directory = None,
) -> None:
    """Print what was said and done in a task, through all its sessions and compactions."""
    project, now = opt.here()
    asker = Asker(session_id_in_environment(), folder=project.folder_of("."))
    with output.working("Reading the sessions"):
        whole = whole_task(project, task, asker, now)
        pages = pages_of(whole.facts, find.strip())
    if not pages:
        output.say(
            f"No entry of this task holds {find!r}." if find else "This task has no entries."
        )
        return
    if page > len(pages):
        raise ContinuityError(f"There is no page {page}: this has {count(len(pages), 'page')}.")
    text = _heading(whole, find, page, len(pages)) + "".join(pages[page - 1])
    if page < len(pages):
        search = [f"--find={find}"] if 0 < len(find) < 100 else []
        words = [
            "continuity",
            "transcript",
            whole.id,
            *search,
            "--page",
            str(page + 1),
        ]
        text += f"\n\nWhat came before: {code(shlex.join(words))}"
    output.say_markdown(text + "\n")


def _heading(whole: WholeTask, find: str, page: int, pages: int) -> str:
    facts = whole.facts
    sentences = [
        f"The task of the {title_of(facts.client)} session {code(one_line(facts.id, 40))}."
    ]
    if find:
        sentences.append(f"These entries hold {code(one_line(find, 40))}.")
    if gone := whole.without_transcript:
        sentences.append(
            f"For {count(len(gone), 'session')} no transcript is here, "
            "so this gives what handoffs stored."
        )
    sentences.append(BRIEFING_CAUTION)
    place = f"page {page} of {pages}" + (", the latest" if page == 1 < pages else "")
    return f"# Continuity transcript, {place}\n\n{' '.join(sentences)}\n"
