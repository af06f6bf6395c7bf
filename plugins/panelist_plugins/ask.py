"""A question to a persona. It is also how a thread is answered once its session is over."""

from panelist import Result, Session, Turn, method

ANSWER = "The topic is a question to you. Answer it directly."


@method(
    panel=["chair"],
    max_panel=1,
    listed=False,
    role="question",
    calls=lambda size, options: 1,
    plain_words=True,
    everyday_name=True,
)
async def ask(session: Session) -> Turn | Result:
    """Put one question to one persona."""
    session.phase("Question")
    answer = await session.ask("answer", session.panel[0], ANSWER, kind="answer", closing=True, elastic=True)
    return answer or Result("There is no answer this time.")
