"""Whatever happens, no open task goes missing, no id stops working, and the commands agree."""

import os
import shutil
from datetime import timedelta
from pathlib import Path
from random import Random

import pytest
from sandbox import ago
from story import Story

from handoff_tools.briefing.model import Recipient
from handoff_tools.jobs.board import board
from handoff_tools.jobs.load import load, load_named
from handoff_tools.jobs.tasks import close, list_tasks
from handoff_tools.sessions.words import first_prompt


class World:
    """Plays a story on a clock of its own, and keeps what must be true of it."""

    def __init__(self, box, seed):
        self.box, self.random, self.now = box, Random(seed), ago(hours=12)
        self.branches = ["main"]
        self.owed = {}  # the sessions that died with their work unfinished, by the id they give
        self.closed = set()
        self.shown = {}  # each id that a user has seen, and the sessions that it stood for

    def step(self):
        self.now += timedelta(minutes=5)
        steps = [self.work] * 4 + [self.take_over, self.commit, self.switch, self.switch]
        steps += [self.rename, self.merge, self.close, self.archive, self.plan]
        self.random.choice(steps)()
        self.now += timedelta(minutes=5)

    def git(self, *args):
        return self.box.git_at(self.now, *args)

    def session(self, prompt):
        story = Story(self.box)
        story.time = self.now
        story.user(prompt, gitBranch=self.git("branch", "--show-current"))
        story.edit(path := f"{story.id}.py")
        os.utime(self.box.root / path, (story.time.timestamp(),) * 2)
        return story, path

    def work(self):
        story, path = self.session(f"Do job {self.now:%H%M}")
        if self.random.random() < 0.4:
            story.commit(path)
        if self.random.random() < 0.4:
            story.reply("Done.")
        else:
            story.call("Bash", command="./slow")
            self.owed[story.task_id] = path
        story.kill()

    def take_over(self):
        if tasks := self.open_tasks():
            task = self.random.choice(tasks)
            story, path = self.session(first_prompt(task.id))
            story.call("Bash", command="./slow").kill()
            self.owed = {id: path if id in task.ids else old for id, old in self.owed.items()}
            self.owed[story.task_id] = path

    def plan(self):
        self.box.save(self.now, goal=f"Goal {self.now:%H%M}", next=[f"Step {self.now:%H%M}"])

    def commit(self):
        if paths := self.git("ls-files", "--others", "*.py").split():
            self.git("add", *paths)
            self.git("commit", "-m", "By hand")

    def switch(self):
        self.commit()
        if self.random.random() < 0.5:
            self.git("switch", self.random.choice(self.branches))
        else:
            self.branches.append(f"branch-{self.now:%H%M}")
            self.git("switch", "-c", self.branches[-1], "main")

    def rename(self):
        if self.branches[-1] != "main":
            self.git("branch", "-m", self.branches[-1], name := f"renamed-{self.now:%H%M}")
            self.branches[-1] = name

    def merge(self):
        if len(self.branches) == 1:
            return
        self.commit()
        branch = self.branches.pop()
        of_branch = {id for task in self.open_tasks() if task.branch == branch for id in task.ids}
        self.owed = {id: path for id, path in self.owed.items() if id not in of_branch}
        self.git("switch", "main")
        self.git("merge", "--squash", branch)
        self.git("commit", "--allow-empty", "-m", "Squash")
        self.git("branch", "-D", branch)

    def close(self):
        if tasks := self.open_tasks():
            task = self.random.choice(tasks)
            close(self.box.project(), [task.id], self.now)
            self.owed = {id: path for id, path in self.owed.items() if id not in task.ids}
            self.closed.add(task.id)

    def archive(self):
        """Then the client deletes its transcripts, or the user our cache."""
        self.box.snapshot(self.now)
        folders = Path.home() / ".claude/projects", self.box.root / "conductor/.cache"
        shutil.rmtree(self.random.choice(folders), ignore_errors=True)

    def open_tasks(self):
        return [found.task for found in list_tasks(self.box.project(), self.now).tasks]

    def check(self):
        tasks = self.open_tasks()
        states = {task.id: task.state for task in tasks}
        ids = {id for task in tasks for id in task.ids}
        assert self.owed.keys() <= ids
        assert self.closed.isdisjoint(ids)
        assert {task.id: task.state for row in board(self.now) for task in row.tasks} == states
        if lead := load(self.box.project(), Recipient(), self.now)[0].choice.lead:
            assert states[lead.id] == lead.state
        self.shown |= {task.id: {each.id for each in task.sessions} for task in tasks}
        for id in self.random.sample(sorted(self.shown), min(2, len(self.shown))):
            self.check_id(id, states)

    def check_id(self, id, states):
        task = load_named(self.box.project(), id, Recipient(), self.now).choice.lead
        assert self.shown[id] <= {each.id for each in task.sessions}
        assert task.state == states.get(task.id, "settled")


@pytest.mark.parametrize("seed", range(6))
def test_random_stories(box, seed):
    world = World(box, seed)
    for _ in range(25):
        world.step()
        world.check()
    states = {task.id: task.state for task in world.open_tasks()}
    for id in world.shown:
        world.check_id(id, states)
