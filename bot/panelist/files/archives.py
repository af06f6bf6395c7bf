"""Zip files, read in memory and within the limits."""

import io
import zipfile

from panelist import limits
from panelist.errors import UsageError


def open_zip(name: str, data: bytes) -> zipfile.ZipFile:
    """The declared sizes can be relied on, since `zipfile` returns no more than a member declares."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise UsageError(f"{name} is cut short or damaged. Save it again.") from None
    if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
        raise UsageError(f"{name} unpacks to over the limit of {limits.UNPACKED_BYTES // 2**20} MB.")
    return archive


def read_member(name: str, archive: zipfile.ZipFile, member: str) -> bytes:
    info = archive.getinfo(member)
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UsageError(f"{name} is packed in an unusual way. Save it again.")
    try:
        with archive.open(info) as file:
            return file.read(info.file_size)  # With no size, a member that lies is first inflated whole.
    except Exception as error:  # zipfile and zlib have no common base.
        raise UsageError(f"{name} is damaged or locked with a password. Save it again.") from error
