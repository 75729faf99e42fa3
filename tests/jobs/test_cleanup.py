import os

from sandbox import REF, Sandbox, ago


def old_and_new(box):
    return [box.hand_off(ago(days=days)).written[0] for days in (40, 31, 29)]


def test_old_handoffs_leave_in_one_commit_and_stay_in_the_ref(box):
    *old, new = old_and_new(box)
    content, head = old[0].read_bytes(), box.git("rev-parse", "HEAD")
    os.utime(new, (0, 0))
    planned = box.json("artifact-cleanup", "--dry-run")[0]["plan"]
    assert len(box.handoffs()) == 3
    assert box.git("rev-parse", "HEAD") == head
    assert box.json("artifact-cleanup", "--max-age", "30")[0]["plan"] == planned
    assert box.handoffs() == [new]
    assert box.git("rev-parse", "HEAD~") == head
    assert box.on_branch() == [new.name]
    assert box.git("status", "--porcelain") == ""
    box.run("restore", old[0].name[:10])
    box.run("snapshot")
    assert old[0].read_bytes() == content
    assert box.on_branch() == [new.name]
    assert box.git("status", "--porcelain") == ""


def test_other_tools_files(box):
    kept = [box.write(box.archive / name, "words") for name in ("README.md", "notes.md")]
    box.write(box.archive / "2020-01-02T10-00-stale.md", "by name")
    box.write(box.archive / "late.md", "---\ntimestamp: 2020-02-03\n---\n")
    kept.append(box.write(box.archive / "2020-01-01-00-00-x.md", f"---\ndate: {ago()}\n---\n"))
    assert "notes.md: it has no date" in box.out("artifact-cleanup")
    assert box.handoffs() == sorted(kept)
    assert box.git("ls-tree", "-r", "--name-only", REF).split() == [
        "2020-01/2020-01-02T10-00-stale.md",
        "2020-02/late.md",
    ]


def test_an_edited_handoff_is_kept_beside_the_original(box):
    box.write("conductor/continuity.toml", 'share = "none"')
    path = box.hand_off(ago(days=40)).written[0]
    box.write(path, path.read_text() + "an afterthought")
    box.run("artifact-cleanup")
    assert not box.handoffs()
    assert len(box.in_ref()) == 2
    assert len(box.json("search", "afterthought")) == 1


def test_tracked_handoffs_stay_when_the_commit_cannot_be_made(box):
    paths = old_and_new(box)
    assert "--keep-tracked" in box.out("artifact-cleanup", "--keep-tracked")
    lock = box.write(".git/index.lock", "")
    assert "index is locked" in box.out("artifact-cleanup")
    lock.unlink()
    box.git("switch", "-qc", "feature")
    assert "not the default branch" in box.out("artifact-cleanup")
    box.git("switch", "-q", "main")
    box.git("remote", "add", "origin", "/nowhere")
    assert "by hand" in box.out("artifact-cleanup", "--scheduled")
    assert box.handoffs() == paths
    box.write(paths[0], "---\ndate: 2020-01-01\n---\nedited")
    assert "edited or staged" in box.out("artifact-cleanup")
    assert paths[0].exists()


def test_nothing_goes_unless_git_has_it(box):
    path = box.write(box.archive / "2020-01-01-00-00-manual.md", "only copy")
    assert "git is not on PATH" in box.refusal("artifact-cleanup", env={"PATH": "/nowhere"})
    box.write(".git/refs/continuity", "a file where the folder should be")
    if not box.git("config", "extensions.refStorage", code=None):
        box.refusal("artifact-cleanup")
    assert path.exists()
    assert "cleanup failed" in box.out("status", code=3)


def test_outside_git_the_newest_stays(place):
    folder = Sandbox(place / "plain")
    newest = old_and_new(folder)[-1]
    folder.run("artifact-cleanup", "--max-age", "0")
    assert folder.handoffs() == [newest]


def test_outside_git_no_timer_deletes(place):
    folder = Sandbox(place / "plain")
    paths = old_and_new(folder)
    folder.run("artifact-cleanup", "--scheduled")
    assert folder.handoffs() == paths
