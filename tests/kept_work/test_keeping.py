"""Copies of uncommitted work: exact, within limits, and made without a trace."""

import json
import os
import resource
import time
from random import Random

import pytest
from agent import WIPE, Agent, keeping, tree_of
from git_states import STATES
from sandbox import Sandbox, ago, files_in

from handoff_tools.jobs import work
from handoff_tools.kept_work import limits, look
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.limits import Reason

NAMES = ["a", "a/b", "dir/c.py", "-x", 'é "q"\n', "*", ":(top)", "dir", os.fsdecode(b"\xff")]


def save(box, **time):
    return work.save(box.project(), ago(**time))


def scramble(box, random):
    for name in random.sample(NAMES, 5):
        box.shell("rm", "-rf", "--", name)
        path, kind = box.root / name, random.choice(["gone", "link", "file", "file"])
        if path.parent.is_symlink() or path.parent.is_file():
            path.parent.unlink()
        path.parent.mkdir(exist_ok=True)
        if kind == "link":
            path.symlink_to(random.choice(["app.py", "nowhere"]))
        elif kind == "file":
            path.write_bytes(random.randbytes(20) + b"\r\n")
            path.chmod(random.choice([0o600, 0o644, 0o755]))


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_keep_destroy_restore_gives_the_same_tree(place, hashes):
    box = Sandbox.repository(place / "other", f"--object-format={hashes}")
    for seed in range(12):
        scramble(box, random := Random(seed))
        box.shell(
            "sh", "-c", f"git add -A; git commit -qm base; git ls-files -z | xargs -0 rm --; {WIPE}"
        )
        scramble(box, random)
        before, name = tree_of(box), save(box).name
        box.shell("sh", "-c", WIPE)
        work.restore(box.project(), [name], ago(), dry_run=False)
        assert tree_of(box) == before, seed
    assert not box.git("fsck", "--strict", "--no-dangling")


@pytest.mark.parametrize("state", STATES)
def test_keeping_changes_nothing_of_the_users(box, state):
    box.shell("sh", "-c", f"({STATES[state][0]}) >/dev/null 2>&1; echo new > fresh.py")

    def seen():
        index, stash = box.root / ".git/index", box.root / ".git/logs/refs/stash"
        return tree_of(box), [path.read_bytes() for path in (index, stash) if path.exists()]

    before = seen()
    assert "fresh.py" in save(box).paths
    assert seen() == before


def test_what_is_never_kept_is_named(box):
    box.commit(".gitattributes", "*.key filter=crypt\n")
    box.commit(".gitignore", ".env\n")
    for name in ".env", "a.key":
        box.write(name, "a secret")
    box.write("ok.py", "text")
    box.write("big", "x" * (5 * 2**20 + 1))
    box.git("init", "-q", "nested")
    box.work_tree(box.root / "ours", "side")
    result = save(box)
    assert result.paths == ["ok.py"]
    assert list(result.left_out) == ["a.key", "big", "nested/"]
    assert "a secret" not in box.git("cat-file", "--batch-all-objects", "--batch")
    assert "without a.key, big, nested/" in box.out("work", "list")
    assert "Not kept: big, since it is over 5 MiB." in box.out("status")
    assert "it was left out, since it is over 5 MiB" in box.refusal("work", "restore", "big")
    (box.root / "big").unlink()
    assert "Gone, and not kept: big, since" in box.out("work", "restore")


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_to_overlook_is_kept(box, flag):
    box.git("update-index", flag, "app.py")
    assert not save(box).name
    box.write("app.py", "a local setting\n")
    assert save(box).paths == ["app.py"]


def test_what_a_sparse_checkout_leaves_out_is_no_deletion(box):
    box.commit("far/away.py", "x")
    box.git("sparse-checkout", "set", "near")
    assert not save(box).name


def test_tracked_and_small_files_get_the_room(box, monkeypatch):
    monkeypatch.setattr(limits, "MOST_NEW_CONTENT", 1_000)
    for name, size in {"app.py": 600, "small": 10, "medium": 300, "large": 500}.items():
        box.write(name, name[0] * size)
    result = save(box)
    assert result.paths == ["app.py", "medium", "small"]
    assert result.left_out == {"large": Reason.NO_ROOM}


def test_what_found_no_room_waits_until_it_is_asked_for(box, monkeypatch):
    monkeypatch.setattr(limits, "MOST_NEW_CONTENT", 1_000)
    keeping(box)
    for number in range(3):
        box.write(f"frames/{number}", str(number) * 800)
    assert box.snapshot().kept.paths == ["frames/0"]
    assert not box.snapshot().kept.is_new
    box.write("app.py", "edited")
    assert box.snapshot().kept.paths == ["app.py", "frames/0"]
    assert save(box).paths == ["app.py", "frames/0", "frames/1"]


def test_a_crowd_of_small_files_does_not_push_out_what_was_written(box):
    for number in range(5_200):
        box.write(f"web/node_modules/{'p' * 200}{number // 100}/{number}.js", "")
    written = {"notes.md": "long " * 100, "web/src/new.ts": "longer " * 100}
    for path, text in written.items():
        box.write(path, text)
    result = save(box)
    assert len(result.paths) == 5_000
    assert set(written) < set(result.paths)
    assert result.left_out == {"web/node_modules/": Reason.CROWDED}
    assert not save(box).is_new
    assert len(box.git("show", f"refs/continuity/work:{result.name}/about.json")) < 1_000


def test_many_private_files_come_back_private(box):
    for number in range(150):
        box.write(f"keys/{number}", "x").chmod(0o600)
    box.write("keys/public", "x")
    before = tree_of(box)
    save(box)
    box.shell("sh", "-c", WIPE)
    box.run("work", "restore")
    assert tree_of(box) == before


def test_only_a_file_that_has_changed_is_read_again(box, monkeypatch):
    monkeypatch.setattr(look, "_COARSEST_CLOCK", 0)
    box.write("photo.jpg", "pixels")
    path = box.write("app.py", "first")
    save(box)
    read, real = [], Disk.read
    monkeypatch.setattr(Disk, "read", lambda disk, path: read.append(path) or real(disk, path))
    times = path.stat()
    time.sleep(0.02)
    path.write_text("other")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert save(box).is_new
    assert read == ["app.py"]


@pytest.mark.parametrize("limit", [100_000, 700_000])
def test_a_failed_copy_leaves_nothing_behind(box, limit):
    keeping(box)
    for number in range(4):
        box.write(f"data/{number}", os.urandom(200_000))
    before = files_in(box.root / ".git/objects")

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    assert "not kept" in box.run("snapshot", code=1, preexec_fn=fill_the_disk).stderr
    assert files_in(box.root / ".git/objects") == before
    assert not (box.root / ".git/continuity-tmp").exists()


def test_the_diff_is_a_patch_that_git_applies(box):
    files = {"dos.txt": b"a\r\nb\r\n", "latin.txt": b"caf\xe9\n", "logo.bin": b"\0\1"}
    for name, content in files.items():
        box.commit(name, content)
        box.write(name, content + b"\x1b\xe9\r\n")
    (box.root / "link").symlink_to("app.py")
    before = tree_of(box)
    save(box)
    box.shell("sh", "-ec", f"{WIPE}; continuity work diff | git apply")
    assert tree_of(box) == before


def test_status_gives_the_room(box):
    keeping(box)
    assert "Uncommitted files are kept. No copy so far." in box.out("status")
    box.commit("large.bin", os.urandom(2**21))
    box.write("large.bin", os.urandom(2**20))
    assert f"1 copy takes 1.0 MiB; the latest is {save(box).name}" in box.out("status")


def test_init_makes_a_copy_and_promises_only_what_holds(box, place):
    box.write("old.py", "a day of work")
    said = box.out("init", "--keep-work", "--share", "none")
    assert "Kept 1 uncommitted file" in said
    assert "Protected" not in said
    box.run("hooks", "install", "claude")
    assert "Protected: uncommitted files" in box.out("init")
    said = Sandbox(place / "notes").out("init", "--keep-work", "--cron")
    assert "only in a git repository" in said
    assert "ncommitted" not in said


def test_forget_reaches_every_copy(box):
    keeping(box)
    box.write("ok.py", "fine")
    for version in range(3):
        box.write("keys.py", f"the marmoset key {version}")
        save(box)
        box.write("ok.py", f"fine {version}")
        name = save(box).name
    box.git("stash", "-qu")
    Agent(box).run("git stash drop")
    box.write("keys.py", "marmoset")
    box.run("work", "restore", name)
    assert "files from the copies" in box.out("forget", "marmoset", "--yes")
    assert "marmoset" not in box.git("grep", "-a", "", "refs/continuity/work")
    assert "+fine" in box.out("work", "diff", name)
    assert save(box).left_out == {"keys.py": Reason.FORGOTTEN}


def test_forget_deletes_the_objects(box):
    for version in range(3):
        box.write("keys.py", f"the marmoset key {version}")
        save(box)
    box.run("forget", "marmoset", "--yes")
    assert "marmoset" not in box.git("cat-file", "--batch-all-objects", "--batch")


def test_a_copy_of_format_2_with_a_huge_description_is_listed(box):
    box.write("new.py", "kept")
    name = save(box).name
    about = json.loads(box.git("show", f"refs/continuity/work:{name}/about.json"))
    about["permissions"] |= {f"{'p' * 300}{number}": 0o644 for number in range(5_000)}
    del about["format"]
    text = json.dumps(about)
    stream = (
        "commit refs/continuity/work\ncommitter A <a@b> 1 +0000\ndata 0\n"
        f"from refs/continuity/work^0\nM 644 inline {name}/about.json\ndata {len(text)}\n{text}\n"
    )
    box.git("fast-import", "--quiet", stdin=stream)
    assert [copy["name"] for copy in box.json("work", "list")] == [name]
