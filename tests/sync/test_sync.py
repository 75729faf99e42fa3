"""Handoffs travel between clones through bare remotes."""

import shutil
from concurrent.futures import ThreadPoolExecutor

from machines import CLONES, published
from sandbox import REF, Sandbox, ago, call


def others_refs(box):
    return [line for line in box.git("for-each-ref").split("\n") if "refs/continuity/" not in line]


def tree(box, *entries):
    return box.git("mktree", stdin="".join(f"{entry}\n" for entry in entries))


def test_laptop_server_laptop(laptop, clone):
    laptop.save(ago(hours=2), goal="Export invoices")
    laptop.place_session([("user", "Export the invoices, with semicolons"), call("c1")])
    laptop.kill_session()
    laptop.run("sync", "--yes")
    server = clone("server")
    assert "Fetched 1 handoff from Laptop" in server.out("sync", "--yes")
    briefing = server.out("load")
    assert "with semicolons" in briefing
    assert "synced from Laptop" in briefing
    assert "from Laptop" in server.out("log")
    assert "from Laptop" in server.out("search", "semicolons")
    name = server.json("log")[0]["name"]
    assert "from Laptop" in server.run("show", name).stderr
    assert "from Laptop" in server.out("load", name)
    assert "another clone's" in server.refusal("restore", name)
    server.run("resume")
    server.run("save", "--next", "Quote the header row")
    server.run("sync")
    assert len(server.in_ref()) == 1
    laptop.run("sync")
    top = laptop.out("load")[:900]
    assert "synced from Server" in top
    assert "Quote the header row" in top
    laptop.run("resume")
    assert "Quote the header row" in laptop.ledger.read_text()


def test_a_session_with_no_ledger_is_offered_by_load(laptop, clone):
    laptop.save(ago(hours=2), goal="Export invoices")
    server = clone("server")
    server.run("init", "--share", "none")
    server.place_session([("user", "Use tabs after all"), call("c1")])
    server.kill_session()
    server.run("sync", "--yes")
    laptop.run("sync", "--yes")
    top = laptop.out("load")[:900]
    assert "Use tabs after all" in top
    assert "continuity load 2" in top


def test_consent_is_for_one_url_and_work_needs_its_own(laptop, origin, place):
    laptop.run("handoff", "one")
    work = laptop.git("commit-tree", "-m", "work", "HEAD^{tree}")
    laptop.git("update-ref", "refs/continuity/work", work)
    assert "Anyone who can read" in laptop.out("sync", "--dry-run", "--yes")
    assert "--yes" in laptop.refusal("sync")
    assert not published(origin)
    for flags, folders in (["--yes"], "handoffs"), (["--work", "--yes"], "handoffs\nwork"):
        assert "--yes" in laptop.refusal("sync", *flags[:-1])
        laptop.run("sync", *flags)
        assert origin.git("ls-tree", "--name-only", *published(origin)) == folders
    laptop.run("sync", "--no-work")
    assert "work" not in origin.git("rev-list", "--objects", *published(origin))
    laptop.git("remote", "set-url", "origin", place / "other.git")
    assert "--yes" in laptop.refusal("sync")


def test_an_encrypted_archive_is_warned_of_first(laptop):
    laptop.write(".gitattributes", "conductor/** filter=git-crypt\n")
    assert laptop.out("sync", "--dry-run").startswith("The ref is not encrypted")


def test_nothing_new_and_nothing_else_changes(laptop, origin, clone):
    other = clone("server")
    other.run("handoff", "theirs", "--share", "none")
    other.run("sync", "--yes")
    laptop.run("init", "--share", "all")
    laptop.run("save", "--goal", "Ours")
    origin.git("tag", "v1", "main")
    for hook in "pre-push", "reference-transaction":
        laptop.write(f".git/hooks/{hook}", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    before = others_refs(laptop), others_refs(origin)
    laptop.run("sync", "--yes")
    state = published(origin), laptop.git("count-objects")
    assert "Nothing new" in laptop.out("sync")
    assert state == (published(origin), laptop.git("count-objects"))
    assert before == (others_refs(laptop), others_refs(origin))
    assert not (laptop.root / "ran").exists()
    assert not (laptop.root / ".git/FETCH_HEAD").exists()


def test_three_clones_at_once_with_one_name(clone):
    boxes, at = [clone(name) for name in ("a", "b", "c")], ago(minutes=5)
    for box in boxes:
        name = f"conductor/sessions/archive/{at:%Y-%m-%d-%H-%M}-manual.md"
        box.write(name, f"# Handoff\n\nwritten in {box.root.name}\n")
    with ThreadPoolExecutor(3) as pool:
        for _ in range(2):
            list(pool.map(lambda box: box.run("sync", "--yes"), boxes))
    texts = {boxes[0].out("show", hit["name"]) for hit in boxes[0].json("log")}
    assert len(texts) == 3
    assert len(boxes[0].in_ref()) == 1


def test_a_copied_clone_gets_its_own_ref(laptop, origin, place):
    laptop.run("handoff", "one")
    laptop.run("sync", "--yes")
    copy = Sandbox(shutil.copytree(laptop.root, place / "copy"))
    copy.run("sync")
    assert len(published(origin)) == 2
    assert len(copy.json("log")) == 1


def test_forget_reaches_the_remote_and_what_was_fetched(laptop, origin, clone):
    laptop.run("save", "--goal", "the walrus plan")
    laptop.run("sync", "--yes")
    blob = laptop.git("ls-tree", "-r", REF).split()[2]
    server = clone("server")
    server.run("sync", "--yes")
    assert "It came from Laptop" in server.out("forget", "walrus", "--yes")
    laptop.run("save", "--goal", "Harmless")
    laptop.run("sync")
    server.run("sync")
    assert "walrus" not in (log := server.out("log"))
    assert "from Laptop" in log
    assert blob not in server.git("rev-list", "--objects", "--all")
    laptop.run("forget", "walrus", "--yes")
    laptop.run("sync")
    assert blob not in origin.git("rev-list", "--objects", "--all")
    laptop.git("fsck")


def test_forget_names_a_fetched_file_and_the_clone_that_still_publishes_it(laptop, clone):
    laptop.write("notes.py", "walrus\n")
    laptop.run("sync", "--work", "--yes")
    server = clone("server")
    server.run("sync", "--fetch-only")
    assert "notes.py" in server.out("forget", "walrus", "--dry-run")
    assert "--yes" in server.refusal("forget", "walrus")
    said = server.out("forget", "walrus", "--yes")
    assert "Erased 1 file" in said
    assert "It came from Laptop" in said
    assert "notes.py" not in server.out("forget", "walrus", "--dry-run")


def test_hostile_names_are_passed_over(laptop, origin):
    text = origin.git("hash-object", "-w", "--stdin", stdin="# Handoff\n\nhello\n")
    huge = origin.git("hash-object", "-w", "--stdin", stdin="#" * 9 * 2**20)
    names = "..", ".git", "-rf.md", "a `b`.md", "\x1b[2J.md", "2026-01-01-00-00-manual.md"
    month = tree(
        origin,
        *(f"100644 blob {text}\t{name}" for name in names),
        f"120000 blob {text}\tlink.md",
        f"100644 blob {huge}\t2026-01-02-00-00-manual.md",
    )
    months = tree(origin, f"040000 tree {month}\t2026-01", f"040000 tree {month}\t..")
    commit = origin.git("commit-tree", "-m", "x", tree(origin, f"040000 tree {months}\thandoffs"))
    for id, tip in ("aa", commit), ("bb", text), ("odd/name", commit):
        origin.git("update-ref", CLONES + id, tip)
    laptop.run("sync", "--yes")
    assert [hit["name"] for hit in laptop.json("log")] == [names[-1]]
    laptop.run("load")
    assert not laptop.handoffs()


def test_bad_remotes(box, laptop, origin, place, home):
    assert "no remote named 'origin'" in box.refusal("sync", "--yes")
    laptop.run("handoff", "one")
    assert "Cannot read from" in laptop.refusal("sync", place / "none.git", "--yes")
    origin.write("hooks/pre-receive", "#!/bin/sh\necho only branches\nexit 1\n").chmod(0o755)
    assert "refused the push (only branches)" in laptop.refusal("sync", "--yes")
    ssh = laptop.write(home / "bin/ssh", '#!/bin/sh\necho "Permission denied ($*)" >&2\nexit 255\n')
    ssh.chmod(0o755)
    line = laptop.refusal("sync", "host.invalid:x.git", "--yes")
    assert "wants credentials" in line
    assert "BatchMode=yes" in line
    assert "hunter2" not in laptop.out("sync", "https://me:hunter2@host.invalid/x", "--dry-run")


def test_auto(laptop, origin, home):
    ssh = laptop.write(home / "bin/ssh", '#!/bin/sh\nfor last; do :; done\neval "$last"\n')
    ssh.chmod(0o755)
    laptop.run("sync", f"host.invalid:{origin.root}", "--yes", "--auto")
    laptop.run("handoff", "one")
    laptop.run("snapshot")
    assert not published(origin)
    laptop.run("snapshot", "--scheduled")
    assert published(origin)
    ssh.write_text("#!/bin/sh\necho 'ssh: Network is unreachable' >&2\nexit 255\n")
    done = laptop.run("snapshot", "--scheduled")
    assert "Cannot reach" in done.stdout + done.stderr
    assert "sync failed" not in laptop.out("load")
    laptop.run("sync", "--no-auto")
    done = laptop.run("snapshot", "--scheduled")
    assert "Cannot reach" not in done.stdout + done.stderr


def test_uncommitted_code_travels_when_asked(laptop, clone):
    laptop.write("export.py", "semicolons\n")
    laptop.run("work", "save")
    laptop.run("handoff", "--next", "Finish the export")
    laptop.run("sync", "--yes", "--work")
    server = clone("server")
    server.run("sync", "--yes")
    assert "Uncommitted work by Laptop" in server.out("load")
    server.run("work", "restore")
    assert (server.root / "export.py").read_text() == "semicolons\n"


def test_a_handoff_that_sync_wrote_reaches_the_branch_with_the_next_snapshot(box, origin):
    box.run("init", "--share", "all")
    box.run("save", "--next", "Ship")
    box.run("sync", origin.root, "--yes")
    assert not box.on_branch()
    box.run("snapshot")
    assert box.on_branch() == [path.name for path in box.handoffs()] != []
