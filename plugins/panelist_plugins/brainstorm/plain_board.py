"""How ideas reach the board when there is no editor: the most varied of the panel's lists are taken."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil

from panelist import Author, Persona, Session, Turn
from panelist_plugins.brainstorm import prompts
from panelist_plugins.brainstorm.pool import is_blind, note_idea, set_aside, variety_of
from panelist_plugins.lists import LIST, list_form, list_tokens, read_list

SURPLUS = 2.3
"""How many ideas are asked for, for each place on the board."""
SMALL_SURPLUS = 5.0
"""Small models all begin with the same few ideas, so their lists must run on past those."""
LONGEST_LIST = 40
RUN_ON_WORDS = 40
"""A lone idea that is longer than this is a whole list on one line."""


@dataclass(frozen=True)
class Candidate:
    """A persona's idea that is not on the board yet."""

    author: Author
    text: str
    parents: tuple[Turn, ...] = ()


class Board:
    def __init__(self, session: Session, ideas: Iterable[Turn] = ()) -> None:
        self.ideas = list(ideas)
        self._session = session
        self._backers: dict[int, set[Author]] = {}
        """For each idea's turn, all who thought of it."""
        self._built_on: set[int] = set()

    async def add(
        self,
        key: str,
        candidates: Sequence[Candidate],
        places: int,
        by_people: Sequence[Turn] = (),
        post: bool = False,
    ) -> list[Turn]:
        """Publish all of the people's ideas as written, and the candidates that add most to the board."""
        session, old = self._session, len(self.ideas)
        kept = [*self.ideas, *by_people]
        variety = await variety_of(
            session, f"{key}/vectors", [*kept, *(candidate.text for candidate in candidates)]
        )
        groups, blind = variety.choose(places, kept=len(kept)), await is_blind(session, f"{key}/blind")

        async def turn(index: int) -> Turn:
            if index < len(kept):
                return kept[index]
            idea = candidates[index - len(kept)]
            return await note_idea(
                session, f"{key}/{index}", idea.text, idea.author, idea.parents, blind=blind
            )

        new = []
        for index in sorted(groups)[old:]:  # People's first, and then persona by persona.
            idea, *duplicates = [await turn(member) for member in (index, *groups[index])]
            new.append(idea.merging(duplicates))
            self._backers[idea.number] = {member.author for member in (idea, *duplicates)}
        published = await session.board.add(key, new, anonymous=blind, post=post)
        used = {*groups, *(member for group in groups.values() for member in group)}
        await set_aside(session, key, [c.text for i, c in enumerate(candidates, len(kept)) if i not in used])
        self.ideas += published
        return published

    async def deal(self, key: str, *, people_only: bool) -> list[tuple[Persona, Turn]]:
        """An idea for each persona to build on: a person's while any is left, the furthest from its own."""
        ideas, dealt = self.ideas, []
        variety = await variety_of(self._session, key, ideas)
        for persona in self._session.panel:
            author = persona.author
            own = [i for i, idea in enumerate(ideas) if author in self._backers.get(idea.number, ())]
            free = [
                i
                for i, idea in enumerate(ideas)
                if idea.author != author and idea.number not in self._built_on
            ]
            by_people = [i for i in free if ideas[i].author.is_person]
            if among := by_people if by_people or people_only else free:
                idea = ideas[variety.furthest(among, own)]
                self._built_on.add(idea.number)
                dealt.append((persona, idea))
        return dealt


async def think_alone(session: Session, wish: Turn | None = None) -> list[Candidate]:
    """Each persona lists ideas, and sees nobody else's."""
    surplus = SMALL_SURPLUS if session.small else SURPLUS
    count = min(max(ceil(surplus * session.options.ideas / len(session.panel)), 3), LONGEST_LIST)
    form = list_form(small=session.small)
    prompt = prompts.wished(wish) + LIST.format(count=count, form=form, topic=session.topic.gist)
    lists = await session.together(
        *(_ask(session, f"list/{p.id}", _as_lister(session, p), prompt, count) for p in session.panel)
    )
    return [idea for ideas in lists for idea in ideas]


async def build_on(
    session: Session, key: str, dealt: Sequence[tuple[Persona, Turn]], wish: Turn | None = None
) -> list[Candidate]:
    form = prompts.ONE_PLAIN if session.small else prompts.ONE_TITLED
    prompt = prompts.wished(wish) + prompts.BUILD.format(form=form)
    built = await session.together(
        *(_ask(session, f"{key}/{persona.id}", persona, prompt, 1, idea) for persona, idea in dealt)
    )
    return [idea for ideas in built for idea in ideas]


def _as_lister(session: Session, persona: Persona) -> Persona:
    """A small model works its persona's nouns into any topic, and a speciality alone only tilts its list."""
    if session.small and persona.bundled:
        return replace(persona, prompt="", biography="", traits=(), voice="")
    return persona


async def _ask(
    session: Session, key: str, persona: Persona, prompt: str, count: int, *parents: Turn
) -> list[Candidate]:
    reply = await session.ask(
        key,
        persona,
        prompt,
        quoting=[parent.labelled("") for parent in parents],
        audience="backstage",
        kind="list",
        max_tokens=list_tokens(count, small=session.small),
        check=partial(_holds_ideas, count),
    )
    return [Candidate(reply.author, idea, parents) for idea in read_list(reply.text)[:count]]


def _holds_ideas(count: int, reply: str) -> str:
    if not (ideas := read_list(reply)):
        raise ValueError("it holds no idea")
    if count > 1 and len(ideas) == 1 and len(ideas[0].split()) > RUN_ON_WORDS:
        raise ValueError("each idea needs a numbered line of its own")
    return reply
