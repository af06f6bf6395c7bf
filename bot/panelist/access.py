"""Who may use the bot, and who may steer a session."""

from panelist.config import Access, Who
from panelist.events import Person, Place

_DM = (
    "I cannot talk in direct messages. Write in the session's thread, or use its buttons for anything private. "
    "A server's admin can open direct messages to members."
)


def refusal(access: Access, person: Person, place: Place) -> str:
    """Why this person may not use the bot here; empty if they may. A denial beats every allowance."""
    allow, deny = access.allow, access.deny
    if place.space in deny.spaces or _in_channel(deny, place):
        return "Panelist is switched off here."
    if _named(deny, person):
        return "You may not use Panelist here."
    if place.direct and person.id in allow.people:
        return ""
    if not (place.space in allow.spaces or (person.trusted and not allow.spaces)):
        if not place.space:
            return _DM
        return f"Panelist's operator has not allowed this server or workspace ({place.space})."
    if allow.channels and not _in_channel(allow, place):
        return "Panelist is not allowed in this channel."
    if (allow.roles or allow.people) and not _named(allow, person):
        return "Panelist is open only to certain roles and people here."
    return ""


def is_admin(access: Access, person: Person) -> bool:
    return person.admin or not {person.id, *person.roles}.isdisjoint(access.admins)


def _named(who: Who, person: Person) -> bool:
    return person.id in who.people or not person.roles.isdisjoint(who.roles)


def _in_channel(who: Who, place: Place) -> bool:
    return place.channel in who.channels or place.thread in who.channels
