"""A platform that lives in memory and remembers all that it was asked to draw."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from panelist.events import Person, Place, Said
from panelist.platforms import App, Opened, Platform
from panelist.views import Card, Post, Preview


class MemoryChat(Platform):
    name = "memory"
    card_interval = 0.0
    picks = True
    attaches = True

    def __init__(self) -> None:
        self.posts: dict[str, list[Post]] = defaultdict(list)
        """By thread."""
        self.said: dict[str, list[Said]] = defaultdict(list)
        self.said_at: dict[str, float] = {}
        """When each message was written, by its id. One that is not listed is in every `history`."""
        self.cards: dict[str, list[Card]] = defaultdict(list)
        """By session, every state that was drawn."""
        self.previews: list[Preview] = []
        self.alerts: list[tuple[str, Post, bool]] = []
        """Each as `(person, post, openly)`. A repeat is left out, as on a real platform."""
        self.faults: list[Exception] = []
        """Raised by the next sends, one each."""
        self.members: dict[str, set[str]] = {}
        """The ids of those who can read a channel. Anyone can read one that is not listed."""
        self.people: dict[tuple[str, str], Person | None] = {}
        """By space and id, as `member` finds them. None is someone who has left."""

    async def run(self, app: App) -> None:
        await app.attach(self)
        await asyncio.Event().wait()

    async def open(self, place: Place, card: Card, *, again: bool) -> Opened:
        self.cards[card.session].append(card)
        thread = place.thread or f"thread-{card.session}"
        return Opened(replace(place, thread=thread), card.session, f"https://chat.example/{thread}")

    async def send(self, place: Place, post: Post, *, again: bool) -> str:
        if self.faults:
            raise self.faults.pop(0)
        if not (again and any(earlier.key == post.key for earlier in self.posts[place.thread])):
            self.posts[place.thread].append(post)
        elif post.live:
            await self.revise(place, post, post.key)
        return post.key

    async def show(self, place: Place, receipt: str, card: Card) -> None:
        self.cards[receipt].append(card)

    def preview(self, place: Place, preview: Preview) -> None:
        self.previews.append(preview)

    async def revise(self, place: Place, post: Post, receipt: str) -> None:
        """Unless the post is live, its old buttons stay, so that a test can press one too late."""
        posts = self.posts[place.thread]
        if post.live and all(old.key != receipt for old in posts):
            posts.append(post)  # Someone has deleted it.
        posts[:] = [
            (replace(post, key=old.key, picture=old.picture) if post.live else replace(old, text=post.text))
            if old.key == receipt
            else old
            for old in posts
        ]

    async def retract(self, place: Place, post: Post, receipt: str) -> None:
        self.posts[place.thread] = [kept for kept in self.posts[place.thread] if kept.key != receipt]

    async def alert(self, place: Place, person: str, post: Post, *, openly: bool) -> None:
        if not any((person, post.key) == (told, earlier.key) for told, earlier, _ in self.alerts):
            self.alerts.append((person, post, openly))

    async def history(self, place: Place, since: float) -> Sequence[Said]:
        return [said for said in self.said[place.thread] if self.said_at.get(said.id, since) >= since]

    async def member(self, place: Place, person: str) -> Person | None:
        found = self.people.get((place.space, person))
        return found if found and await self.can_read(found, place) else None

    async def can_read(self, person: Person, place: Place) -> bool:
        return person.id in self.members.get(place.channel, {person.id})
