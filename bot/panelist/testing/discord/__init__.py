"""A Discord on loopback, for real discord.py in this process or another.

It is simcord's model of Discord, corrected where that is known to differ, behind a REST and gateway server.

    async with Emulator() as discord:
        general, maya = discord.channel("general"), discord.person("maya")
        bot = await discord.launch({"PANELIST_HOME": ..., "OPENAI_BASE_URL": ...})  # panelist serve
        await discord.until(lambda: discord.commands)
        await maya.slash(general, "panel brainstorm", topic="A name for the cat")
        [thread] = await discord.until(lambda: discord.threads(general))
        print(discord.read(thread))
"""

from panelist.testing.discord.emulator import Emulator
from panelist.testing.discord.faults import Faults
from panelist.testing.discord.people import Answer, Human, Seen

__all__ = ["Answer", "Emulator", "Faults", "Human", "Seen"]
