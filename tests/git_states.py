"""The states that a repository can be in."""

DIVERGED = """git switch -qc side; echo side > app.py; git commit -qam side; git switch -q main
echo main > app.py; git commit -qam main"""
RESOLVE = "echo both > app.py; git add app.py"
MORE = "for n in 2 3 4; do echo $n > app.py; git commit -qam $n; done"


def hook(name, body):
    path = f".git/hooks/{name}"
    return f"mkdir -p .git/hooks; printf '#!/bin/sh\\n{body}\\n' > {path}; chmod +x {path}"


# The shell lines that lead to each state, and which runs may then commit on the branch.
STATES = {
    "clean": ("true", "both"),
    "no identity": ("git config user.useConfigOnly true; rm ~/.gitconfig", "both"),
    "unstaged": ("echo x >> app.py", "both"),
    "staged": ("echo x > new.py; git add new.py", "manual"),
    "partly staged": ("echo x >> app.py; git add app.py; echo y >> app.py", "manual"),
    "intent to add": ("echo x > new.py; git add -N new.py", "both"),
    "merge conflict": (f"{DIVERGED}; git merge side", "none"),
    "merge resolved": (f"{DIVERGED}; git merge side; {RESOLVE}", "none"),
    "cherry-pick resolved": (f"{DIVERGED}; git cherry-pick side; {RESOLVE}", "none"),
    "squash merge": (f"{DIVERGED}; git merge --squash side; {RESOLVE}", "none"),
    "revert": (f"{MORE}; git revert -n HEAD", "none"),
    "rebase conflict": (f"{DIVERGED}; git rebase side", "none"),
    "rebase at edit": (
        f"{MORE}; GIT_SEQUENCE_EDITOR='sed -i.old 1s/pick/edit/' git rebase -i HEAD~2",
        "none",
    ),
    "am": (f"{DIVERGED}; git format-patch -1 side --stdout | git am", "none"),
    "bisect": (f"{MORE}; git bisect start HEAD HEAD~3", "none"),
    "detached": ("git switch -q --detach", "none"),
    "stash conflict": (f"echo s > app.py; git stash; {MORE}; git stash pop", "none"),
    "unborn": ("git switch -q --orphan new; echo x > new.py; git add new.py", "manual"),
    "index locked": ("touch .git/index.lock", "none"),
    "pre-commit fails": (hook("pre-commit", "touch ran; exit 1"), "both"),
    "commit-msg fails": (hook("commit-msg", "touch ran; exit 1"), "both"),
    "pre-commit is slow": (hook("pre-commit", "touch ran; sleep 200"), "both"),
    "post-commit": (hook("post-commit", "touch ran"), "both"),
    "post-index-change": (hook("post-index-change", "touch ran"), "both"),
    "reference-transaction fails": (hook("reference-transaction", "touch ran; exit 1"), "both"),
    "reference-transaction is slow": (hook("reference-transaction", "sleep 200"), "both"),
    "failing signer": ("git config commit.gpgsign true; git config gpg.program false", "never"),
    "folder ignored": ("echo conductor/ > .gitignore", "never"),
    "files ignored": ("echo '*.md' > .gitignore", "never"),
    "outside the sparse cone": ("git sparse-checkout set src", "never"),
    "sparse checkout": ("git sparse-checkout set src conductor", "both"),
    "sparse index": ("git sparse-checkout set --sparse-index src conductor", "both"),
    "autocrlf": ("git config core.autocrlf true", "both"),
    "safecrlf": ("git config core.autocrlf true; git config core.safecrlf true", "never"),
    "index v4": ("git update-index --index-version 4", "both"),
    "split index": ("git update-index --split-index", "both"),
}
