"""What people can do with any method's board: open its menu, and read all of it and its votes."""

from collections.abc import Sequence

from panelist.archive import board_text
from panelist.archive.board import entries
from panelist.archive.record import gist
from panelist.archive.vote_text import last_count
from panelist.commands.command import Command, Context, is_host, session_of
from panelist.commands.items import named_items
from panelist.errors import UsageError, nearest
from panelist.events import Invoked
from panelist.sessions import held
from panelist.sessions.render import action_buttons, follow_button
from panelist.sessions.waits import find_wait
from panelist.state import WaitKind
from panelist.views import Button, Notice, Reply
from panelist_storage import listings

_PAGE = 20
_THEME_BUTTONS = 12


async def _menu(context: Context, event: Invoked) -> Reply:
    async with session_of(context, event, origin=True) as (run, _):
        host, session = is_host(context, run, event.person), run.id
        actions = context.methods.actions(run.state.row.method).values()
        buttons = action_buttons(
            session, (one for one in actions if one.menu and (host or one.who != "host"))
        )
        buttons += [
            Button("Read it all", "board", session),
            Button("Spreadsheet", "export", f"{session} ideas"),
        ]
        if host:
            buttons += [
                Button(name.capitalize(), name, session, opens_form=True) for name in ("merge", "split")
            ]
            buttons += [Button("Held entries", "held", session)] if held.waiting(run.state) else []
        elif not run.state.row.direct:
            buttons.append(follow_button(session))
        return Notice("What would you like to do with the board?", tuple(buttons), public=not host)


async def _read(context: Context, event: Invoked) -> Reply:
    """The argument is nothing, an item or a theme. A button's is a theme's place and an offset, as in `@2+20`."""
    async with session_of(context, event, origin=True) as (run, wanted):
        await run.links.sync()
        record = run.state.record
        if not (found := entries(record)):
            raise UsageError("There is nothing on the board yet.")
        if wanted.lstrip("# ").isdecimal():
            [number] = named_items(record, wanted)
            [entry] = (one for one in found if one.turn == record.folded().get(number, number))
            return Notice(board_text.in_full(record, entry), public=event.typed)
        themes = {name or board_text.OTHERS: own for name, own in board_text.by_theme(record, found).items()}
        place, start = _page(wanted, list(themes))
        own = (
            [one for theme in themes.values() for one in theme]
            if place is None
            else list(themes.values())[place]
        )
        text, buttons = board_text.listed(record, own[start : start + _PAGE]), []
        if (left := len(own) - start - _PAGE) > 0:
            following = f"{run.id}:@{'' if place is None else place}+{start + _PAGE}"
            buttons.append(Button(f"Next ({left:,} more)", "board", following, "primary"))
        if left > _PAGE and not wanted:
            largest = sorted(enumerate(themes), key=lambda theme: -len(themes[theme[1]]))[:_THEME_BUTTONS]
            buttons += [Button(gist(name, 40), "board", f"{run.id}:@{n}+0") for n, name in largest]
        return Notice(text or "That is all.", tuple(buttons))


async def _votes(context: Context, event: Invoked) -> Reply:
    async with session_of(context, event, origin=True) as (run, _):
        if find_wait(run.state, "", WaitKind.VOTE):
            raise UsageError("Votes are private until the vote closes.")
        session = run.id
    for row in reversed(await context.store.run(listings.family, session)):
        if text := last_count(await context.finder.record(row.id)):
            return Notice(text, public=event.typed)
    raise UsageError("There has been no vote here.")


def _page(wanted: str, themes: Sequence[str]) -> tuple[int | None, int]:
    place, _, start = wanted.removeprefix("@").partition("+")
    if start.isdecimal():
        return (int(place) if place.isdecimal() and int(place) < len(themes) else None), int(start)
    matching = [n for n, name in enumerate(themes) if wanted.casefold() in name.casefold()]
    if not matching:
        raise UsageError(f'The board has no theme "{gist(wanted, 40)}"{nearest(wanted, themes)}')
    return (matching[0] if wanted else None), 0


COMMANDS = (
    Command("menu", _menu),
    Command("board", _read, "Read the whole board, one theme, or one idea", "a theme, or #4"),
    Command("votes", _votes, "Show the last vote's full count"),
)
