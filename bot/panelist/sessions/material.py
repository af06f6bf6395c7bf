"""What people point at: files, forwards, and the messages that they reply to or are discussing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from panelist import limits
from panelist.archive.record import credit, gist
from panelist.errors import PanelistError, UsageError
from panelist.events import Person, Said, Upload
from panelist.files.documents import Readers
from panelist.models import Picture
from panelist.sessions.transcript import Transcript, author_of
from panelist.sessions.uploads import read_uploads
from panelist.state import Kind
from panelist.turns import Author, plain

_MOST_NAMED = 5


class Piece(NamedTuple):
    author: Author
    text: str
    picture: Picture | None = None
    name: str = ""

    def name_in(self, transcript: Transcript, number: int, message: str | None = None) -> None:
        """A file's name is a turn too, since it may be as private as its words."""
        if self.name and self.text:
            transcript.add(Kind.FILE_NAME, self.author, self.name, held=True, about=number, message=message)


@dataclass
class Material:
    """What cannot be read is named, and costs the sender nothing else."""

    readers: Readers
    sender: Person
    pieces: list[Piece] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    _files: int = 0

    async def add_files(self, owner: Person, uploads: Sequence[Upload], *, strictly: bool = False) -> None:
        for upload in uploads:
            self._files += 1
            try:
                if self._files > limits.FILES:
                    raise UsageError(f"{upload.name} is past the limit of {limits.FILES} files.", "file")
                [file] = await read_uploads(self.readers, self.sender, [upload])
            except PanelistError as error:
                if strictly:
                    raise
                self.skipped.append(str(error))
            else:
                self.pieces.append(Piece(author_of(owner), plain(file.text), file.picture, gist(upload.name)))

    async def add_messages(self, messages: Iterable[Said]) -> None:
        for said in messages:
            if text := plain(said.text):
                self.pieces.append(Piece(author_of(said.person), text[: limits.FILE_CHARACTERS]))
            await self.add_attached(said)

    async def add_attached(self, said: Said) -> None:
        """All of a message but its own words."""
        await self.add_files(said.person, said.uploads)
        await self.add_messages(said.quoted)
        self.skipped += [f"Panelist cannot read {credit([name])}." for name in said.unread]

    @property
    def apology(self) -> str:
        problems = list(dict.fromkeys(self.skipped))
        more = [f"And {len(problems) - _MOST_NAMED} more."] * (len(problems) > _MOST_NAMED)
        return " ".join(["Skipped:", *problems[:_MOST_NAMED], *more]) if problems else ""
