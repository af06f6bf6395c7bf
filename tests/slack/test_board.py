"""A team works on a board, from first ideas to a decision after a restart."""

import re

TOPIC = "How do we get trial users of our project-planning app to invite a teammate?"
IDEAS = {
    "noor": "A request-a-review button on every plan\n  - the reviewer needs no account\nFree seat for a month",
    "omar": "let people ask a colleague to review their plan\nshow empty avatars where the team would be",
}


async def test_a_team_asks_for_more_combines_scores_decides_and_returns(office):
    maya, noor, omar, until = office.maya, office.noor, office.omar, office.until
    card = await office.start(f'brainstorm {TOPIC} wait=2h seed=1 constraints="no discounts or free seats"')

    def post(words):
        return until(lambda: next((m for m in reversed(card.replies) if re.search(words, m.text)), None))

    def board():
        """A long one is several messages."""
        return "\n".join(m.text for m in card.replies if m.key.startswith(first.key.rpartition("/")[0] + "/"))

    def newest():
        return max(map(int, re.findall(r"(?m)^\W*#(\d+)", board())), default=0)

    async def grows(action):
        before = newest()
        await action
        await until(lambda: newest() > before)
        return newest()

    adding, frame = await office.prompt(card), await post("How the panel reads this")
    await office.told(noor, noor.press(adding, "Alert me"))
    for name, text in IDEAS.items():
        await office.fill(getattr(office, name), adding, {"text": text})
    await office.told(omar, omar.press(frame, "Stuck? Get a nudge"))
    voting = await office.move_on(card, adding)
    first = await post("^The board")

    await grows(omar.say(card, "!more #1 but cheaper"))
    await omar.press(next(m for m in card.replies if "Menu" in m.buttons), "Add an idea")
    await grows(omar.submit({"Your idea": "Email a Friday summary that is worth forwarding"}))
    combined = await grows(noor.say(card, f"!combine #1 #{newest()}"))
    await noor.say(card, "!comment #1 SSO blocks guests at 4 in 10 accounts")
    await until(lambda: "SSO blocks" in board())
    await office.fill(maya, voting, {"picks": [f"#{combined} ", "#1 "]}, button="Vote")
    for voter in (noor, omar):
        typed = await voter.say(card, f"i vote {combined}")
        await until(lambda: typed.reactions)  # noqa: B023
    await maya.press(voting, "Move on")
    result = await post("People: 3 voted")
    await until(lambda: f"Winner: #{combined}" in card.text)

    await office.restart()
    menu = await office.told(noor, noor.press(result, "Menu"))
    await noor.press(menu, "Score impact and effort")
    scoring = await office.prompt(card, after=result)
    for person, marks in ((maya, "5241"), (noor, "1342"), (omar, "423")):
        await person.press(scoring, "Score")
        fields = sorted((await person.form()).fields)
        await office.told(person, person.submit({f: marks[n % len(marks)] for n, f in enumerate(fields)}))
    await maya.press(scoring, "Move on")
    chart = await post("People disagree on")
    await until(lambda: office.slack.workspace.pictures(chart))
    await maya.press(result, "Record decision")
    await maya.submit({"item": f"#{combined} ", "owner": "Omar", "due": "jan 15"})
    await until(lambda: f"Decided: #{combined}" in card.text and "owner: Omar, due 15 January" in card.text)

    await office.restart()
    await grows(maya.say(card, "!idea Ask for the invite right after the first plan is shared"))
    assert re.search(f"#{combined} ✅.*owner: Omar", board())
    await maya.say(card, "!export ideas")
    await until(lambda: any(name.endswith("-ideas.csv") for name in maya.downloads))
