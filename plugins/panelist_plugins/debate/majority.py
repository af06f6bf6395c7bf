"""The papers' baseline (Du et al. 2023): no sides. Answer alone, revise on reading the others, take the majority."""

from panelist import FollowUp, Result, Session, Turn
from panelist_plugins.debate import prompts
from panelist_plugins.shared.answers import END_WITH_ANSWER, comparable, final_answer


async def by_majority(session: Session) -> Result:
    session.phase("Answers")
    said = await session.ask_all(
        "round/1", session.panel, f"{prompts.ANSWER} {END_WITH_ANSWER}", closing=True
    )
    latest = {turn.author.id: turn for turn in said}

    session.phase("Revising")
    for n in range(2, session.options.rounds + 1):
        if not said or (session.options.early and len(_camps(latest)) == 1):
            break
        prompt = f"{prompts.REVISE} {END_WITH_ANSWER}"
        revised = await session.ask_all(f"round/{n}", session.panel, prompt, seeing=said)
        said = [*said, *revised]
        latest |= {turn.author.id: turn for turn in revised}

    camps = sorted(await session.shuffle("lot", _camps(latest)), key=len, reverse=True)
    if not camps:
        return Result("Nobody gave an answer.")
    majority = len(camps[0]) * 2 > len(latest)
    lines = [f"- {final_answer(camp[0]).ref} ({', '.join(turn.byline for turn in camp)})" for camp in camps]
    heading = f"**{len(camps[0])} of {len(latest)} agree**" if majority else "**No majority**"
    return Result(
        "\n".join([heading, *lines]),
        [turn for camp in camps for turn in camp],
        {"answer": final_answer(camps[0][0]).ref, "majority": majority},
        [FollowUp("Check it", "solve")],
    )


def _camps(latest: dict[str, Turn]) -> list[list[Turn]]:
    camps: dict[str, list[Turn]] = {}
    for turn in latest.values():
        camps.setdefault(comparable(final_answer(turn)), []).append(turn)
    return list(camps.values())
