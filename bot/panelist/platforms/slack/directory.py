"""Who people are and which channels they are in, remembered briefly to spare Slack's rate limits."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Generic, TypeVar

from panelist.config import Access
from panelist.errors import PlatformError
from panelist.events import Person, Place
from panelist.platforms.kit import Held, unlinked
from panelist.platforms.slack.api import Api, Json, Refused
from panelist.platforms.slack.modals import MOST_PICKED
from panelist.views import Choice, Field, Form, Pick, Reply

T = TypeVar("T")
_NO_GROUPS = ("paid_teams_only", "plan_upgrade_required")


class _Cache(Generic[T]):
    """Callers who ask at the same time share one look-up. A failure is not remembered."""

    def __init__(self, look_up: Callable[[str], Coroutine[Any, Any, T]], seconds: float) -> None:
        self._look_up = look_up
        self._known: Held[str, asyncio.Task[T]] = Held(seconds)

    async def get(self, key: str) -> T:
        task = self._known.get(key)
        if task is None or (task.done() and _failed(task)):
            task = asyncio.create_task(self._look_up(key))
            task.add_done_callback(_failed)
            self._known.put(key, task)
        return await asyncio.shield(task)

    def forget(self, key: str) -> None:
        self._known.drop(key)


def _failed(task: asyncio.Task[Any]) -> bool:
    return task.cancelled() or task.exception() is not None


class Directory:
    def __init__(self, api: Api) -> None:
        self._api = api
        self.access = Access()
        self.names_roles: Callable[[], bool] = lambda: False
        """Whether any rule, the operator's or an admin's, depends on who is in a group."""
        self._users = _Cache(self._user, 300)
        self._groups = _Cache(self._all_groups, 60)
        self._members = _Cache(self._all_members, 30)
        self._channels = _Cache(self._channel, 300)

    async def person(self, user_id: str) -> Person:
        """Raises when Slack cannot say, because a guess could let in someone who is denied."""
        user, groups = await asyncio.gather(self._users.get(user_id), self._groups.get(""))
        grid = user.get("enterprise_user") or {}
        teams = (user.get("team_id"), *grid.get("teams", ()))
        me, known = self._api.me, not (user.get("is_stranger") or user.get("deleted"))
        ours = known and me.team in teams
        colleague = known and bool(me.enterprise) and grid.get("enterprise_id") == me.enterprise
        return Person(
            id=user_id,
            name=_name(user),
            roles=frozenset(group["id"] for group in groups if user_id in group.get("users", ())),
            # An outsider's is_admin is about their own workspace.
            admin=ours and bool(user.get("is_admin") or user.get("is_owner")),
            trusted=ours or colleague,
        )

    async def member(self, place: Place, user_id: str) -> Person | None:
        user = await self._users.get(user_id) if place.space == self._api.me.team else {}
        if not user or user.get("deleted"):
            return None
        person = await self.person(user_id)
        # Someone from another organisation belongs only to the channels that are shared with them.
        belongs = await self.is_member(user_id, place.channel) if place.channel else person.trusted
        return person if belongs else None

    async def names(self, ids: Sequence[str]) -> dict[str, str]:
        found = {}
        for one in ids:
            with suppress(PlatformError):
                if one.startswith("S"):
                    found[one] = (await self._handles()).get(one, "")
                elif one.startswith(("C", "G")):
                    found[one] = f"#{(await self._channels.get(one)).get('name', one)}"
                elif one.startswith(("U", "W")) and (user := await self._users.get(one)):
                    found[one] = f"@{_name(user)}"
        return {one: name for one, name in found.items() if name}

    async def with_groups(self, reply: Reply) -> Reply:
        """A form's picks of roles as lists of the workspace's user groups. With none to list, they are left out."""
        if not (isinstance(reply, Form) and any(map(_picks_roles, reply.fields))):
            return reply
        handles, fields = await self._handles(), list[Field]()
        for one in reply.fields:
            if not (isinstance(one, Pick) and _picks_roles(one)):
                fields.append(one)
            # Those that are set come first, so that saving a form never drops one that Slack did not list.
            elif ids := dict.fromkeys((*one.value, *sorted(handles, key=handles.__getitem__))):
                options = tuple((group, handles.get(group, group)) for group in ids)[:100]
                fields.append(Choice(one.name, one.label, options, one.value, MOST_PICKED, False, one.error))
        return replace(reply, fields=tuple(fields))

    async def _handles(self) -> dict[str, str]:
        return {group["id"]: f"@{group['handle']}" for group in await self._groups.get("")}

    async def is_human(self, user_id: str) -> bool:
        user = await self._users.get(user_id)
        return bool(user) and not (
            user.get("is_bot") or user.get("is_app_user") or user.get("is_workflow_bot")
        )

    async def name(self, named: str) -> str:
        """What to call the user, user group or channel with this id."""
        try:
            if named.startswith("S"):
                groups = await self._groups.get("")
                return next((str(group["handle"]) for group in groups if group["id"] == named), "group")
            if named.startswith(("C", "G")):
                channel = await self._channels.get(named)
                return "private-channel" if channel.get("is_private") else str(channel.get("name", "channel"))
            return _name(await self._users.get(named))
        except PlatformError:
            return "unknown"

    async def is_member(self, user_id: str, channel: str) -> bool:
        try:
            return user_id in await self._members.get(channel)
        except Refused:
            return False

    async def require_bot_in(self, channel: str) -> None:
        if not (await self._channels.get(channel)).get("is_member", True):
            self._channels.forget(channel)
            raise self._api.refusal("conversations.info", {"error": "not_in_channel"})

    def members_changed(self, channel: str) -> None:
        self._members.forget(channel)
        self._channels.forget(channel)

    def user_changed(self, user_id: str) -> None:
        self._users.forget(user_id)

    async def _user(self, user_id: str) -> Json:
        try:
            return dict((await self._api.call("users.info", user=user_id))["user"])
        except Refused as refusal:
            if refusal.code in ("user_not_found", "user_not_visible"):
                return {}
            raise

    async def _all_groups(self, _: str) -> list[Json]:
        me, access = self._api.me, self.access
        try:
            # An app that is installed for a whole organisation has to say which workspace it means.
            found = await self._api.call(
                "usergroups.list", include_users=True, team_id=me.enterprise and me.team
            )
        except PlatformError as error:
            if self.names_roles() and not isinstance(error, Refused):
                raise  # It may pass, and must not be remembered as "nobody is in a group".
            # A lasting refusal stops requests only for the operator's lists. An admin must still reach the
            # settings, and there a missing role grants nothing.
            listed = any(role.startswith("S") for role in (*access.allow.roles, *access.deny.roles))
            if listed and not (isinstance(error, Refused) and error.code in _NO_GROUPS):
                raise
            return []
        return list(found["usergroups"])

    async def _all_members(self, channel: str) -> frozenset[str]:
        return frozenset(
            [user async for user in self._api.pages("conversations.members", "members", channel=channel)]
        )

    async def _channel(self, channel: str) -> Json:
        return dict((await self._api.call("conversations.info", channel=channel))["channel"])


def _picks_roles(field: Field) -> bool:
    return isinstance(field, Pick) and field.among == "roles"


def _name(user: Json) -> str:
    profile = user.get("profile", {})
    return unlinked(profile.get("display_name") or profile.get("real_name") or user.get("name") or "Someone")
