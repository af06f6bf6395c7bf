import re


async def test_solo_is_one_call_and_one_post(room, model):
    model.queue("Forty-two.")
    thread = await room.start("solo")

    assert [post.text for post in thread.posts] == ["Forty-two."]
    assert len(model.requests) == 1


async def test_solos_list_is_taken_as_it_stands(room, model):
    model.queue("Sure:\n1. Lend games\n2. Lend games\n3. Stay open late\n4. One too many")
    items = (await room.run("solo", ideas=3)).result()["items"]

    assert [item["text"] for item in items] == ["Lend games", "Lend games", "Stay open late"]


async def test_students_write_alone_then_rewrite_seeing_one_critique_and_each_other(room, model, marking):
    marking("your best advice", "ADVICE")
    marking("Follow the teacher's advice", "FIRST")
    marking("one shared critique", "CRITIQUE")
    marking("Rewrite the one", "SECOND")
    record = await room.run("teach")

    seen = [re.findall(r"([A-Z]+)_", prompt) for prompt in model.prompts()]
    assert seen == [[], *[["ADVICE"]] * 3, ["FIRST"] * 3, *[["CRITIQUE", *["FIRST"] * 3]] * 3]
    assert [item["text"][:6] for item in record.result()["items"]] == ["SECOND"] * 3


async def test_teach_can_end_in_one_list_of_ideas(room):
    items = (await room.run("teach", ideas=7)).result()["items"]

    assert [item["label"] for item in items] == [f"#{n}" for n in range(1, 8)]
