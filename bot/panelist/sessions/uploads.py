"""Reading the files that come with a request, a message or a form."""

from collections.abc import Sequence

from panelist import limits
from panelist.errors import UsageError
from panelist.events import Person, Upload
from panelist.files.documents import Document, Readers

CANNOT_SEE = (
    "This model cannot see pictures, so the panel has only the words. Describe the picture in a reply."
)


async def read_uploads(readers: Readers, sender: Person, uploads: Sequence[Upload]) -> list[Document]:
    """Raises `UsageError` for too many files or too large a one, before fetching any."""
    check_uploads(uploads)
    try:
        return [await readers.read(upload.name, await upload.read(), sender.id) for upload in uploads]
    except UsageError as error:
        raise UsageError(str(error), "file") from error


def check_uploads(uploads: Sequence[Upload]) -> None:
    if len(uploads) > limits.FILES:
        raise UsageError(f"That is {len(uploads)} files; the limit is {limits.FILES}.", "file")
    for upload in uploads:
        if upload.size > limits.FILE_BYTES:
            sizes = f"{upload.size / 2**20:.0f} MB; the limit is {limits.FILE_BYTES // 2**20} MB"
            raise UsageError(f"{upload.name} is {sizes}.", "file")


def check_length(text: str, limit: int, what: str, field: str) -> None:
    if len(text) > limit:
        advice = " Attach it as a file." * (limit >= limits.TOPIC_CHARACTERS)
        raise UsageError(f"{what} is {len(text):,} characters; the limit is {limit:,}.{advice}", field)
