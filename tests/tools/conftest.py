import pytest

from panelist import Persona, Source, method, tool

SSO = "Four in ten trial accounts sign in with single sign-on, which blocks guests."


@method(panel=["analyst"], plain_words=True)
async def consult(session):
    """Ask once."""
    return await session.ask("view", session.panel[0], "Give your view.")


@pytest.fixture
def queries():
    return []


@pytest.fixture
def wiki(queries):
    @tool(price=0.01)
    async def wiki(query: str, limit: int = 3) -> list[Source]:
        """Search the wiki."""
        queries.append(query)
        return [Source(f"{SSO} On: {query}", "Sign-in notes", "https://wiki.example/sso")]

    return wiki


@pytest.fixture
async def room(room, wiki):
    await room.install(consult, wiki, Persona("analyst", "Analyst", "You check facts.", tools=("wiki",)))
    return room


@pytest.fixture
def equip(room):
    """Gives a persona, "user", these tools."""

    async def equip(*tools, names=(), **fields):
        names = (*names, *(one.name for one in tools))
        await room.install(*tools, Persona("user", "User", "You use tools.", tools=names, **fields))

    return equip
