"""The built-in tools that depend on who asks, and where: a persona's knowledge, and the channel's archive."""

from dataclasses import dataclass

from panelist import limits
from panelist.archive import lookup
from panelist.archive.formats import when
from panelist.archive.record import TOPIC
from panelist.archive.search import Hit, search_within
from panelist.persona import Persona
from panelist.personas.knowledge import relevant
from panelist.sessions.citations import headed
from panelist.sessions.job import Job
from panelist.tools import Source, Tool, tool
from panelist.turns import reference
from panelist_storage.index import Scope
from panelist_storage.rows import SessionRow

_KNOWLEDGE_TOKENS = 2_000
_AROUND = 600


@dataclass(frozen=True)
class Archived(Source):
    """Words of another session. They are stored as a link, so that an edit or an erasure there holds here."""

    linked: str = ""


def knowledge_tool(persona: Persona) -> Tool:
    @tool()
    def knowledge(query: str) -> Source | None:
        """Search your own notes and files, by keywords. You have been shown only a part of them."""
        passages = relevant([one for one in persona.knowledge if not one.constant], query, _KNOWLEDGE_TOKENS)
        return Source("\n\n".join(passages), f"{persona.name}'s notes") if passages else None

    return knowledge


def archive_tool(job: Job) -> Tool:
    here = job.state.row

    async def all_may_read(row: SessionRow) -> bool:
        private = row.setup.get("private") and row.thread != here.thread
        return row.id != here.id and row.channel == here.channel and not private

    async def linked(hit: Hit) -> Archived:
        record = await job.store.aside(lookup.partial, hit.session, [hit.number])
        link, start = (
            job.links.link(record, hit.number, placed=False),
            record.text(hit.number).find(hit.snippet[1]),
        )
        words = reference("text", link, (max(start - _AROUND, 0), start + _AROUND))
        title = (
            f"{when(hit.session.created)}: {reference('gist', job.links.link(record, TOPIC, placed=False))}"
        )
        return Archived("", linked=headed(title, hit.session.url, f"{hit.kind} {hit.label}: {words}"))

    @tool()
    async def archive(query: str) -> list[Archived]:
        """Search this channel's earlier sessions: ideas, results and decisions. Give one to three keywords."""
        scope = Scope(here.platform, here.space, here.channel)
        hits = await search_within(job.store, query[:200], limits.TOOL_SOURCES, scope, all_may_read)
        return [await linked(hit) for hit in hits]

    return archive
