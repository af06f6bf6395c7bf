"""`/panel usage`: a member's own spending today and, for an admin, the server's by day and by channel."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from panelist.archive.record import credit
from panelist.commands.command import Command, Context
from panelist.commands.setting_forms import spelt
from panelist.commands.settings import require_admin
from panelist.errors import UsageError
from panelist.events import Invoked, Place
from panelist.sessions.budget import Account, covers, scope_of
from panelist.views import Notice, Reply
from panelist_storage import activity, tables
from panelist_storage.database import Database

_DAYS, _MOST_DAYS, _CHANNELS = 7, 31, 10
_SHARED = "\nEveryone here also shares a budget, which may be lower."
_A_SMALL_SESSION = 5_000
_BEYOND_CARDS = "This is more than the sessions' cards show, since it counts reading plain words too."

Spent = tuple[int, float]


async def _usage(context: Context, event: Invoked) -> Reply:
    place = event.place
    accounts = await context.budget.accounts(place, event.person.id)
    if place.direct or not context.is_admin(event.person):
        own = accounts.get("member", accounts["person"])
        since = ", since your budget here was set" * ("member" in accounts)
        shared = (one for key, one in accounts.items() if key in ("space", "channel"))
        low = "".join(
            f"\n{one.title} is near its cap."
            for one in shared
            if not covers(one.cap, one.tokens + _A_SMALL_SESSION, one.dollars)
        )
        return Notice(
            f"**Your use today** (UTC{since}): {_against_cap(own)}.{low or _SHARED * ('space' in accounts)}"
        )
    require_admin(context, event)
    today = datetime.fromtimestamp(context.clock.now(), UTC).replace(
        hour=0, minute=0, second=0, microsecond=0
    )
    days = [today - timedelta(n) for n in range(_day_count(event.argument, today))]
    dates = [day.date().isoformat() for day in days]
    seen = await context.store.aside(activity.since, place.platform, place.space, days[-1].timestamp())
    channels = {channel for _, channel, direct, *_ in seen if not direct}
    channels |= {*filter(None, [place.channel]), *context.spaces.rules(place).server.channels}
    spent = await context.store.aside(_spent, place, dates, channels)

    server, channel = accounts["space"], accounts["channel"]
    lines = [f"**Today** (UTC): {_against_cap(server)}"]
    lines += [f"In this channel: {_against_cap(channel)}"] * bool(spelt(channel.cap))
    lines += ["", f"**The last {len(days)} days**" if days[1:] else "**Since midnight**"]
    for day, date in zip(days, dates, strict=True):
        if (active := [row for row in seen if row[0] == date]) or spent[""][date][0]:
            lines.append(f"- {day:%a} {day.day} {day:%b}: {_summary(active, [spent[''][date]])}")
    if not (seen or _total(spent[""].values())[0]):
        return Notice("\n".join([*lines, "Nothing yet."]))
    lines += [f"In all: {_summary(seen, spent[''].values())}"] * (len(days) > 1)

    # An admin may not be in a private channel, whose name is then not theirs to learn.
    platform = context.sessions.platform(place.platform)
    used = {one for one in channels if _total(spent[one].values())[0]} | {
        row[1] for row in seen if not row[2]
    }
    busiest = sorted(used, key=lambda one: -_total(spent[one].values())[0])[:_CHANNELS]
    shown = [
        one
        for one in busiest
        if await platform.can_read(event.person, replace(place, channel=one, thread=""))
    ]
    names = await platform.names(place.space, shown)
    lines += ["", "**By channel**"]
    for one in shown:
        active = [row for row in seen if row[1] == one]
        lines.append(f"- {credit([names.get(one, one)])}: {_summary(active, spent[one].values())}")
    listed = _total(amount for one in shown for amount in spent[one].values())
    rest, others = (
        _total([*spent[""].values(), (-listed[0], -listed[1])]),
        [r for r in seen if r[1] not in shown],
    )
    lines += [f"- Elsewhere, and in direct messages: {_summary(others, [rest])}"] * bool(others or rest[0])
    return Notice("\n".join([*lines, "", _BEYOND_CARDS]))


def _day_count(argument: str, today: datetime) -> int:
    typed = argument.casefold().strip().removeprefix("this ").removesuffix("days").strip()
    named = {"": _DAYS, "today": 1, "week": _DAYS, "month": today.day}
    if typed in named:
        return named[typed]
    if not (typed.isdecimal() and len(typed) < 3 and 0 < int(typed) <= _MOST_DAYS):
        raise UsageError(f"Give a number of days, from 1 to {_MOST_DAYS}, or `month` for this month so far.")
    return int(typed)


def _spent(
    db: Database, place: Place, dates: Sequence[str], channels: Iterable[str]
) -> dict[str, dict[str, Spent]]:
    """By channel and day. The whole server's is under the empty channel."""
    found: dict[str, dict[str, Spent]] = defaultdict(dict)
    for channel in ("", *channels):
        scope = (
            scope_of("channel", place.platform, channel)
            if channel
            else scope_of("space", place.platform, place.space)
        )
        found[channel] = {date: tables.spent(db, date, scope) for date in dates}
    return found


def _total(amounts: Iterable[Spent]) -> Spent:
    listed = list(amounts)
    return sum(tokens for tokens, _ in listed), sum(dollars for _, dollars in listed)


def _summary(active: Sequence[Sequence[object]], amounts: Iterable[Spent]) -> str:
    sessions, people = len({row[3] for row in active}), len({row[4] for row in active if row[4]})
    counts = f"{sessions} session{'s' * (sessions != 1)}, {people} {'person' if people == 1 else 'people'}"
    return f"{counts}, {_amount(*_total(amounts))}"


def _amount(tokens: int, dollars: float) -> str:
    """A model whose price is unknown has cost nothing that can be counted."""
    cost = f"${dollars:,.2f}" if dollars >= 0.005 else "under $0.01" if dollars > 1e-9 else "no known cost"
    return f"{tokens:,} tokens, {cost}" if tokens else "0 tokens"


def _against_cap(account: Account) -> str:
    cap = spelt(account.cap)
    return f"{_amount(account.tokens, account.dollars)}, {f'of {cap}' if cap else 'with no cap'}"


COMMANDS = (
    Command(
        "usage",
        _usage,
        "Show what has been spent, against the budgets",
        "a number of days, or month for this month",
        slash=True,
        open_to_all=True,
    ),
)
