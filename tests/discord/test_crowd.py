"""A crowd's brainstorm, from its entries to the run-off."""

import re

from tests.methods.test_crowd import ideas

TOPIC = "What should change in our town to make it a better place to live, work and spend time?"


class Square:
    """A channel with one brainstorm in it."""

    def __init__(self, discord, channel, host):
        self.discord, self.channel, self.host = discord, channel, host

    @property
    def posts(self):
        return [post for thread in self.discord.threads(self.channel) for post in self.discord.read(thread)]

    def post(self, words):
        return self.discord.until(lambda: next((one for one in self.posts if words in one.text), None))

    async def gather(self, entries):
        """`entries` holds each person's. Gives the vote's post."""
        await self.host.slash(
            self.channel, "panel brainstorm", topic=TOPIC, wait="2d", options="seed=1", authors="hidden"
        )
        adding = await self.post("Add your own ideas")
        for person, own in entries.items():
            form = await person.press(adding, "Add ideas privately")
            assert "sealed" in (await person.submit(form, {"Ideas, one a line": "\n".join(own)})).text
        await self.host.press(adding, "Move on")
        return await self.post("a hand of 10")

    async def vote(self, person, message, button, backs):
        form = await person.press(message, button)
        [(name, select)] = form.fields.items()
        labels = [option["label"] for option in select["options"]]
        assert len(labels) in (9, 10)  # A run-off has one fewer for a finalist.
        chosen = [label for label in labels if backs(re.match(r"#\d+", label)[0])]
        return await person.submit(form, {name: chosen[: select["max_values"]]})


async def test_a_crowd_enters_marks_hands_and_decides_in_a_run_off(discord, serving, general, maya):
    square, people = Square(discord, general, maya), [discord.person(f"resident{n}") for n in range(6)]
    async with serving():
        voting = await square.gather({person: ideas(30)[n::6] for n, person in enumerate(people)})
    async with serving():
        for person in people:
            marked = await square.vote(person, voting, "Vote", lambda label: label.endswith("7"))
            assert marked.private
            again = await square.vote(
                person, marked.messages[-1], "Another hand", lambda label: label.endswith("7")
            )
            assert "You have seen 20 of" in again.text
        assert not [post for post in square.posts if "resident" in post.text]
        await maya.press(voting, "Move on")
        run_off = await square.post("Run-off.")
        favourite = re.search(r"#\d*7\b", run_off.text)[0]
        for person in people:
            await person.submit(form := await person.press(run_off, "Vote"), {})
            assert form.fields
        await square.vote(discord.person("latecomer"), run_off, "Vote", favourite.__eq__)
        await maya.press(run_off, "Move on")
        await square.post("6 marked hands, then a run-off. People: 1 voted, 6 abstained")
        await discord.until(lambda: f"Winner: {favourite}" in discord.read(general)[0].text)
