"""Random conversations over unreliable webhooks: nothing open stays undelivered, and nothing is repeated."""

import random

import pytest

from tests.support.story import numbered
from tests.support.worker import Worker, admin_of, path_of

STEPS = 45


class Conversation:
    """What people have done, kept apart from Headway so that it can be held against it."""

    def __init__(self, pull, chance):
        self.pull, self.chance = pull, chance
        self.threads = []  # each is {"comments": [...], "resolved": bool, "reopenings": int}
        self.words = (f"Remark {number}" for number in range(1000))
        self.lines = {}

    def open_threads(self):
        return [thread for thread in self.threads if not thread["resolved"]]

    def comment(self):
        line = self.chance.randint(1, 20)
        comment = self.pull.comment_on(line, next(self.words), path="new.py", settle=False)
        self.threads.append({"comments": [comment], "resolved": False, "reopenings": 0})

    def reply(self):
        thread = self.chance.choice(self.threads)
        thread["comments"].append(self.pull.reply(thread["comments"][0], next(self.words), settle=False))

    def edit(self):
        comment = self.chance.choice(self.chance.choice(self.threads)["comments"])
        comment.update(self.pull.act("PATCH", f"pulls/comments/{comment['id']}", None, False, body=next(self.words)))

    def toggle(self):
        thread = self.chance.choice(self.threads)
        self.pull.resolve(thread["comments"][0], undo=thread["resolved"], settle=False)
        thread["reopenings"] += thread["resolved"]
        thread["resolved"] = not thread["resolved"]

    def push(self):
        self.lines[f"l{self.chance.randint(1, 20)}"] = f"# {next(self.words)}"
        self.pull.push({"new.py": numbered(20, **self.lines)}, settle=False)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_what_is_open_arrives_and_what_was_acknowledged_does_not_come_again(own_stage, repo_on, seed):
    chance = random.Random(seed)
    stage = own_stage(variables={"HEADWAY_SWEEP_SECONDS": "0.3"})
    pull = repo_on(stage).open({"new.py": numbered(20)})
    workers = [Worker(pull.repo).claim(pull), Worker(pull.repo)]
    world, webhooks, late = Conversation(pull, chance), stage.github.webhooks, []
    webhooks.paused = True
    heard, reopenings_heard = set(), {}

    def listen():
        for message in workers[0].drain():
            facts = {remark["body"] for item in message["items"] for remark in item["remarks"]}
            facts |= {f"outdated {item['id']}" for item in message["items"] if item["is_outdated"]}
            if not facts - heard:  # then only a reopening can justify it, and each does so once
                true = {str(thread["comments"][0]["id"]): thread["reopenings"] for thread in world.threads}
                new = [item["id"] for item in message["items"] if item["is_new"]]
                assert new, message["text"]
                for item_id in new:
                    reopenings_heard[item_id] = reopenings_heard.get(item_id, 0) + 1
                    assert reopenings_heard[item_id] <= true[item_id], message["text"]
            heard.update(facts)

    def has_heard_all():
        listen()
        return {one["body"] for thread in world.open_threads() for one in thread["comments"]} <= heard

    world.comment()
    for step in range(STEPS):
        chance.choice([world.comment, world.reply, world.edit, world.toggle, world.toggle, world.push])()
        late += [delivery for delivery in webhooks.take() for _ in range(chance.choice([0, 1, 1, 2]))]
        chance.shuffle(late)
        for _ in range(chance.randint(0, len(late))):
            webhooks.send(late.pop())
        if chance.random() < 0.08:
            workers.reverse()
            admin_of(stage).call(
                "PUT", f"{path_of(pull)}/claim", force=True, headers={"Headway-Worker": workers[0].name}
            )
            heard.clear()
            reopenings_heard.clear()
        if chance.random() < 0.5:
            listen()
        if step % 9 == 8:
            pull.repo.wait_for(has_heard_all)
        assert workers[1].next() is None

    for delivery in late:
        webhooks.send(delivery)
    world.comment()
    pull.repo.wait_for(has_heard_all)
