"""Against a real HTTP host: credentials, cron's environment, and failures that must be seen."""

import fcntl
import os
import pty
import subprocess
import termios
from contextlib import suppress
from datetime import timedelta

import pytest
from git_host import PASSWORD, USER
from machines import (
    all_published,
    install,
    leave_machine,
    published,
    run_cron,
    started,
    sync_status,
)
from sandbox import ago
from story import Story

from handoff_tools.git.remote import RemoteFailure
from handoff_tools.jobs.sync import on_schedule
from handoff_tools.sync import outcomes
from handoff_tools.sync.failures import NeedsCredentials, Offline, Refused, explained
from handoff_tools.sync.remotes import Remote
from handoff_tools.system.errors import ContinuityError

HUNG_UP = "\nsend-pack: unexpected disconnect\nfatal: the remote end hung up unexpectedly"


@pytest.fixture
def scheduled(laptop, host, helper):
    laptop.git("remote", "set-url", "origin", host.url)
    laptop.run("schedule", "install")
    laptop.run("save", "--next", "Ship")
    laptop.run("sync", "--yes", "--auto")
    return laptop


@pytest.mark.parametrize("by_cron", [False, True])
def test_laptop_server_laptop(pair, host, helper, by_cron):
    laptop, server = pair
    for box in pair:
        box.git("remote", "set-url", "origin", host.url)
        box.run("init", "--keep-work", "--cron")
        box.run("sync", "--work", "--yes", *(["--auto"] if by_cron else []))
    sync = run_cron if by_cron else lambda box: box.run("sync")

    first = Story(laptop, 30).user("Add masked input. Do not touch the Windows code.")
    first.git("switch", "-c", "feat/mask").edit("core.py").commit("core.py").edit("mask.py")
    first.call("Bash", command="make slow").kill()
    sync(laptop)
    leave_machine()
    sync(server)
    server.run("continue", "--yes")
    assert server.git("rev-parse", "feat/mask") == laptop.git("rev-parse", "HEAD")
    assert (server.root / "mask.py").read_text() == (laptop.root / "mask.py").read_text()

    second = Story(server, -0.02).user(started()).edit("mask.py").commit("mask.py").edit("paste.py")
    second.reply("Pasting is still to do.").hook("SessionEnd")
    sync(server)
    leave_machine()
    sync(laptop)
    assert "lacks 1 commit from Tester" in laptop.out("load")
    laptop.run("continue", "--yes")
    assert first.task_id in started()
    assert laptop.git("rev-parse", "HEAD") == server.git("rev-parse", "HEAD")
    for path in "mask.py", "paste.py":
        assert (laptop.root / path).read_text() == (server.root / path).read_text()
    briefing = laptop.out("load", first.task_id)
    assert "Do not touch the Windows code" in briefing
    assert "Pasting is still to do" in briefing
    assert [[level for level, _ in sync_status(box)] for box in pair] == [["ok"], ["ok"]]


def test_with_a_clone_of_the_older_release(pair, host, helper, older):
    laptop, server = pair
    for box in pair:
        box.git("remote", "set-url", "origin", host.url)
    laptop.commit("core.py", "unpushed\n")
    laptop.write("mask.py", "old\n")
    laptop.run("save", "--goal", "Masked input", "--next", "Backspace")
    laptop.run("sync", "--work", "--yes")
    older(server, "init", "--keep-work")
    older(server, "sync", "--yes")
    assert "Backspace" in older(server, "load")
    older(server, "work", "restore")
    assert (server.root / "mask.py").read_text() == "old\n"

    server.write("mask.py", "new\n")
    older(server, "save", "--done", "Backspace", "--next", "Paste")
    older(server, "sync", "--work", "--yes")
    assert not laptop.run("sync").stderr
    laptop.run("continue", "--yes")
    assert (laptop.root / "mask.py").read_text() == "new\n"
    assert laptop.json("show")["next"] == ["Paste"]
    laptop.run("sync")
    older(server, "sync")
    older(server, "status")
    assert not server.run("sync").stderr  # once it has upgraded
    assert server.json("status")["healthy"]


@pytest.mark.parametrize("status", [400, 403, 413, 500])
def test_a_refused_push_is_a_problem_until_one_arrives(scheduled, host, status):
    host.push_status = status
    scheduled.run("save", "--next", "Review")
    run_cron(scheduled)
    (_, last), (level, failure) = sync_status(scheduled)
    assert "The last sync that arrived" in last
    assert level == "problem"
    assert f"HTTP {status}" in failure
    assert f"HTTP {status}" in scheduled.out("load")
    host.push_status = 503  # being offline hides nothing
    run_cron(scheduled)
    assert not scheduled.json("status", code=3)["healthy"]
    host.push_status = 0
    scheduled.run("sync")
    assert scheduled.json("status")["healthy"]


def test_being_offline_is_a_note_until_it_lasts(scheduled, host):
    host.push_status = 503
    scheduled.run("handoff", "one")
    project = scheduled.project()
    for days in 4, 2:
        on_schedule(project, ago(days=days))
    assert [level for level, _ in sync_status(scheduled)] == ["note", "note"]
    on_schedule(project, ago())
    assert "Cannot reach" in outcomes.problem(project, ago())
    assert not outcomes.problem(project, ago() + timedelta(days=8))


def test_a_sync_by_hand_does_not_hide_that_crons_fails(scheduled, helper):
    helper.write_text(helper.read_text().replace(PASSWORD, "$VAULT_KEY"))
    run_cron(scheduled)
    done = scheduled.run("sync", env={"VAULT_KEY": PASSWORD})
    assert "still fails" in done.stderr
    assert "wants credentials" in scheduled.out("status", code=3)


def test_auto_promises_nothing_that_cron_cannot_keep(laptop, host, helper):
    helper.write_text(helper.read_text().replace(PASSWORD, "$VAULT_KEY"))
    command = "sync", host.url, "--yes", "--auto"
    assert "Only `continuity watch`" in laptop.run(*command, env={"VAULT_KEY": PASSWORD}).stderr
    laptop.run("sync", "--no-auto")
    laptop.run("schedule", "install")
    assert "not turned on" in laptop.refusal(*command, env={"VAULT_KEY": PASSWORD})
    assert "By hand" in sync_status(laptop)[0][1]


def test_cron_gets_the_agent_and_a_sync_by_hand_renews_it(laptop, origin):
    script = '#!/bin/sh\n[ -e "$SSH_AUTH_SOCK" ] || { echo "Permission denied (publickey)" >&2; '
    install("ssh", script + 'exit 255; }\nfor last; do :; done\neval "$last"\n')
    first, second = laptop.write(".git/agent-1", ""), laptop.write(".git/agent-2", "")
    laptop.run("schedule", "install")
    remote = f"host.invalid:{origin.root}"
    proxy = {"https_proxy": "me:hunter2@proxy.invalid"}
    laptop.run("sync", remote, "--yes", "--auto", env={"SSH_AUTH_SOCK": str(first)} | proxy)
    assert "hunter2" not in next(laptop.root.glob(".git/continuity/*/sync.json")).read_text()
    first.unlink()
    run_cron(laptop)
    assert "publickey" in laptop.out("status", code=3)
    laptop.run("sync", env={"SSH_AUTH_SOCK": str(second)})
    laptop.run("save", "--next", "Count the ocelots")
    run_cron(laptop)
    assert "ocelots" in all_published(origin)


def test_askpass_is_asked_once_by_hand_and_never_by_the_schedule(laptop, clone, host, home):
    other = clone("server")
    other.run("handoff", "theirs", "--share", "none")
    other.run("sync", "--yes")
    answers = f'case $1 in User*) echo {USER};; *) echo {PASSWORD};; esac; echo >> "$HOME/asked"'
    os.environ["GIT_ASKPASS"] = str(install("ask", f"#!/bin/sh\n{answers}\n"))
    laptop.run("handoff", "ours")
    said = laptop.out("sync", host.url, "--yes", "--work", "--auto")
    assert "Fetched 1 handoff" in said
    assert "commits on" in said
    laptop.run("snapshot", "--scheduled")
    assert (home / "asked").read_text() == "\n\n"


def test_a_terminal_is_asked_once(laptop, origin, host):
    laptop.run("handoff", "one")
    url = host.url.replace("//", f"//{USER}@")
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    shown = b""
    with subprocess.Popen(
        ["continuity", "sync", url, "--yes", "--work"],
        cwd=laptop.root,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),  # git asks on /dev/tty
        **streams,
    ):
        os.close(theirs)
        with suppress(OSError):  # how Linux reports a terminal's end
            while chunk := os.read(ours, 4096):
                shown += chunk
                if b"Password for" in chunk:
                    os.write(ours, f"{PASSWORD}\n".encode())
    os.close(ours)
    assert shown.count(b"Password for") == 1
    assert published(origin)


def test_a_refusal_gives_all_that_the_host_said(laptop, origin):
    banner = "".join(f"echo '=== Rule {n}: the request timed out ==='\n" for n in range(20))
    hook = f"#!/bin/sh\n{banner}printf '\\033[2Jpath: leaky.md:12\\n'\nexit 1\n"
    origin.write("hooks/pre-receive", hook).chmod(0o755)
    laptop.run("handoff", "one")
    for said in laptop.refusal("sync", "--yes"), laptop.out("status", code=3):
        assert "refused the push" in said
        assert "path: leaky.md:12" in said
        assert "\x1b" not in said
    laptop.run("sync", "--fetch-only")


@pytest.mark.parametrize(
    ("said", "kind", "words"),
    [
        ("error: RPC failed; HTTP 403 curl 22" + HUNG_UP, Refused, "HTTP 403"),
        ("error: RPC failed; HTTP 502 curl 22" + HUNG_UP, Offline, "HTTP 502"),
        ("ERROR: Permission to a/b.git denied to c." + HUNG_UP, Refused, "denied to c"),
        (
            "sh: 1: exec: corkscrew: not found\nConnection closed by remote host",
            Refused,
            "corkscrew",
        ),
        ("ssh: connect to host h port 22: Connection refused", Offline, "port 22"),
        ("Host key verification failed.", NeedsCredentials, "Host key"),
        (
            "@ REMOTE HOST IDENTIFICATION HAS CHANGED! @\nHost key verification failed.",
            ContinuityError,
            "has changed",
        ),
        (
            f" ! [rejected] {'a' * 40} -> refs/continuity/clones/a (stale info)",
            Refused,
            "stale info",
        ),
        ("fatal: unable to access 'https://me:pw@h/': Could not resolve", Offline, "'https://h/'"),
    ],
)
def test_what_git_says(said, kind, words):
    with pytest.raises(ContinuityError, match=words) as failure, explained(Remote("origin", "u")):
        raise RemoteFailure(said, is_push=True)
    assert failure.type is kind


def test_commits_carry_the_users_identity_and_by_hand_their_signature(laptop, origin):
    signature = "-----BEGIN PGP SIGNATURE-----\\n\\nAA\\n-----END PGP SIGNATURE-----\\n"
    script = f"cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED D\\n' >&2; printf -- '{signature}'"
    signer = install("signer", f"#!/bin/sh\n{script}\n")
    laptop.git("config", "gpg.program", signer)
    laptop.git("config", "commit.gpgsign", "true")
    laptop.write("draft.py", "x\n")
    laptop.run("handoff", "one")
    laptop.run("sync", "--yes", "--work", "--auto")
    for commit in origin.git("rev-list", *published(origin)).split():
        text = origin.git("cat-file", "commit", commit)
        assert "committer Laptop <tester@example.com>" in text
        assert "gpgsig" in text
    laptop.run("handoff", "two")
    laptop.run("snapshot", "--scheduled")
    assert "gpgsig" not in origin.git("cat-file", "commit", *published(origin))
    signer.write_text("#!/bin/sh\nexit 1\n")
    laptop.run("handoff", "three")
    assert "not signed" in laptop.run("sync").stderr


def test_a_fetch_that_fails_is_a_problem_and_does_not_stop_the_push(laptop, clone, origin):
    laptop.run("sync", "--yes", "--auto")
    server = clone("server")
    server.run("handoff", "theirs", "--share", "none")
    server.run("sync", "--yes")
    id = origin.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/continuity/clones")
    laptop.write(f".git/refs/continuity/from/{id}.lock", "")
    laptop.run("handoff", "ours")
    laptop.run("snapshot", "--scheduled")
    assert len(published(origin)) == 2
    assert ".lock" in laptop.out("status", code=3)
