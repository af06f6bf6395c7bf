"""Discord and Slack as the soak sees them: somewhere to start a session, talk in it and read it back."""

from panelist.testing.discord import Emulator, Human
from panelist.testing.slack import FakeSlack, Member, Message
from panelist_storage.rows import SessionRow

CHANNELS = 10


class DiscordSide:
    name = "discord"

    def __init__(self, fake: Emulator) -> None:
        self._fake = fake
        self._channels = [fake.channel(f"room-{n}") for n in range(CHANNELS)]
        self._hosts: dict[str, Human] = {}
        self._guest = fake.person("member-guest")

    async def mention(self, number: int, text: str) -> None:
        host = self._fake.person(f"member{len(self._hosts)}")
        self._hosts[str(host.id)] = host
        host.say(self._channels[number % CHANNELS], f"{self._fake.mention} {text}")

    async def say(self, row: SessionRow, text: str, *, guest: bool = False) -> None:
        (self._guest if guest else self._hosts[row.host_id]).say(int(row.thread), text)

    async def enter(self, row: SessionRow, button: str, text: str) -> bool:
        """Hand in a private entry, and say whether the bot confirmed it."""
        host = self._hosts[row.host_id]
        prompt = [message for message in self._fake.read(int(row.thread)) if button in message.buttons][-1]
        form = await host.press(prompt, button)
        return "sealed" in (await host.submit(form, {next(iter(form.fields)): text})).text

    def posts(self, row: SessionRow) -> list[tuple[str, str]]:
        """The id and text of each of the bot's messages in a session's thread."""
        return [
            (str(m.id), m.text) for m in self._fake.read(int(row.thread)) if not m.author.startswith("member")
        ]

    def answers(self, row: SessionRow) -> list[str]:
        """Wherever the host may have been told that a message was refused."""
        return [text for _, text in self.posts(row)]

    def cards(self) -> list[str]:
        messages = (message for channel in self._channels for message in self._fake.read(channel))
        return [message.text for message in messages if message.buttons]


class SlackSide:
    name = "slack"

    def __init__(self, fake: FakeSlack) -> None:
        self._fake = fake
        self._channels = [fake.channel(f"room-{n}") for n in range(CHANNELS)]
        self._hosts: dict[str, Member] = {}
        self._guest = fake.person("member-guest")
        for channel in self._channels:
            channel.members.add(self._guest.id)

    async def mention(self, number: int, text: str) -> None:
        host, channel = self._fake.person(f"member{len(self._hosts)}"), self._channels[number % CHANNELS]
        self._hosts[host.id] = host
        channel.members.add(host.id)
        await host.say(channel, f"@Panelist {text}")

    async def say(self, row: SessionRow, text: str, *, guest: bool = False) -> None:
        await (self._guest if guest else self._hosts[row.host_id]).say(self._root(row), text)

    async def enter(self, row: SessionRow, button: str, text: str) -> bool:
        host = self._hosts[row.host_id]
        prompt = [message for message in self._root(row).replies if button in message.buttons][-1]
        await host.press(prompt, button)
        told = len(host.whispers)
        await host.submit({next(iter((await host.form()).fields)): text})
        shown = await self._fake.until(
            lambda: host.whispers[told:] or (host.modal and "sealed" in host.modal.text)
        )
        return shown is True or "sealed" in shown[0].text

    def posts(self, row: SessionRow) -> list[tuple[str, str]]:
        """A receipt is the ts of a post's first part, so later parts are joined to that one."""
        posts: list[tuple[str, str]] = []
        keys: set[str] = set()
        for message in self._root(row).replies:
            if message.user in (*self._hosts, self._guest.id):
                continue
            if not message.key or message.key.endswith("/0") or message.key in keys:
                posts.append((message.ts, message.text))
            else:
                posts[-1] = (posts[-1][0], posts[-1][1] + message.text)
            keys.add(message.key)
        return posts

    def cards(self) -> list[str]:
        return [
            m.text
            for channel in self._channels
            for m in channel.by_ts.values()
            if "Export" in m.buttons and m.ts in channel.threads
        ]

    def answers(self, row: SessionRow) -> list[str]:
        return [whisper.text for whisper in self._hosts[row.host_id].whispers]

    def _root(self, row: SessionRow) -> Message:
        return self._fake.workspace.channels[row.channel].by_ts[row.thread]
