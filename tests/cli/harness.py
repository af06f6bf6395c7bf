"""A terminal to type at."""

import asyncio
import fcntl
import os
import pty
import struct
import termios
import threading
from contextlib import suppress

import pyte

PATIENCE = 60


async def until(condition, explain=lambda: ""):
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE):
            while not condition():
                await asyncio.sleep(0.02)
            return
    raise AssertionError(f"It never happened.\n{explain()}")


class Tty:
    """A pseudo-terminal with an emulator behind it, tall enough that nothing scrolls away."""

    def __init__(self, columns=80):
        self._master, self.slave = pty.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("HHHH", 120, columns, 0, 0))
        self.screen = pyte.Screen(columns, 120)
        self.raw = b""
        self._parser, self._parsed = pyte.ByteStream(self.screen), 0
        self._reader = threading.Thread(target=self._drain, daemon=True)
        self._reader.start()

    @property
    def rows(self):
        raw = self.raw
        self._parser.feed(raw[self._parsed :])
        self._parsed = len(raw)
        cells, columns = self.screen.buffer, range(self.screen.columns)
        used = range(max(cells, default=0) + 1)
        return ["".join(cells[y][x].data for x in columns).rstrip() for y in used]

    @property
    def text(self):
        return "\n".join(self.rows).rstrip()

    def colour_of(self, word):
        y = next(y for y, row in enumerate(self.rows) if row.endswith(word))
        return [cell for _, cell in sorted(self.screen.buffer[y].items()) if cell.data.isalpha()][-1].fg

    def type(self, keys):
        os.write(self._master, keys.encode())

    async def shows(self, *phrases):
        await until(lambda: all(phrase in self.text for phrase in phrases), lambda: self.text)

    async def prompts(self, label):
        """Wait until the line being typed is empty and has this label."""

        def waiting():
            return self.rows[self.screen.cursor.y :][:1] == [f"{label} ›"]

        await until(waiting, lambda: self.text)

    async def answer(self, label, *lines):
        await self.prompts(label)
        self.type("".join(f"{line}\r" for line in lines))

    def close(self):
        os.close(self.slave)
        self._reader.join(5)
        os.close(self._master)

    def _drain(self):
        with suppress(OSError):
            while chunk := os.read(self._master, 65536):
                self.raw += chunk
