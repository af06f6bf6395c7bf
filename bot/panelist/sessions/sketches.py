"""Having the operator's image model draw a picture, as a saved step."""

import asyncio
import time

from panelist.errors import UsageError
from panelist.models import Completion, Draws, Picture, Refusal
from panelist.sessions.budget import CapReached
from panelist.sessions.job import Job
from panelist.sessions.prompts import Prompt
from panelist.state import Kind, TurnSnapshot
from panelist.turns import BOT, REFERENCE, Turn

NO_MODEL = (
    "No picture was drawn, since the operator has named no image model (`[images]` in config.toml). "
    "You can take this prompt to one of your own:"
)
_LONGEST_PROMPT = 32_000
"""The most characters that the images API takes."""


async def draw(
    job: Job, key: str, prompt: str, caption: str, about: Turn | None, changing: Turn | None
) -> TurnSnapshot | None:
    """Post the picture, or say why there is none. A refusal is a saved result, and an outage is not."""
    state, transcript, models = job.state, job.state.transcript, job.models
    if not (isinstance(models, Draws) and models.image_model):
        state.announce(f"{NO_MODEL}\n\n{prompt}")
        return None
    sources = {int(found[2]) for found in REFERENCE.finditer(prompt)} & transcript.rows.keys()
    sources |= {turn.number for turn in (about, changing) if turn}

    def is_moot() -> bool:
        return any(transcript.rows[number].removed for number in sources)

    await job.links.sync()
    if is_moot() or job.cut_off(job.phase):
        return None
    base = transcript.pictures.get(changing.number) if changing else None
    try:
        picture = await _pay_for(job, models, key, state.record.resolve(prompt)[:_LONGEST_PROMPT], base)
    except Refusal as refusal:
        state.announce(f"No picture was drawn. {refusal} Other words may work.")
        return None
    except CapReached as cap:
        if job.request:
            raise
        job.wrap_up_at(cap)
        return None
    await job.links.sync()
    if is_moot():
        return None
    subject = about.number if about else None
    number = transcript.add(
        Kind.SKETCH, BOT, caption, "room", key=key, phase=job.phase, about=subject, picture=picture
    )
    transcript.add(Kind.SKETCH_PROMPT, BOT, prompt, phase=job.phase, about=number, parents=sorted(sources))
    state.post([number])
    return transcript.snapshot(number)


async def _pay_for(job: Job, models: Draws, key: str, prompt: str, base: Picture | None) -> Picture:
    """It counts as a call of one token. Unless it is refused, it costs its price however it ends."""
    from panelist.files.pictures import read_picture  # Pillow is slow to import.

    assert models.image_model
    name, price = models.image_model.model, models.image_model.price
    reservation, began = await job.payer.reserve(1, price, closing=False), time.monotonic()
    try:
        data = await models.draw(prompt, base)
    except Refusal:
        price = 0.0
        raise
    finally:
        for row in reservation.settle(1, price):
            job.state.save(row)
        call = Completion("", "", "images", name, 1, 0, seconds=time.monotonic() - began, cost=price)
        job.state.add_call((key, job.phase, ""), Prompt(""), call, None)
    try:
        return await asyncio.to_thread(read_picture, "picture", data)
    except UsageError:
        raise Refusal(f"What {name} sent is not a picture that can be read.") from None
