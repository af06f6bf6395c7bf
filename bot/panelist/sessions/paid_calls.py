"""A model call that belongs to no session. It is paced and charged for whoever asked, and nothing of it is stored."""

from dataclasses import replace

from panelist.events import Invoked, Said
from panelist.models import Completion, Models, Request
from panelist.sessions.budget import Budget, Payer
from panelist.sessions.tab import Tab
from panelist_storage.rows import SpendRow


async def paid_call(models: Models, budget: Budget, asked: Said | Invoked, request: Request) -> Completion:
    """Raises `CapReached` or `ModelError`."""
    budget.pace(asked.place, asked.person.id)
    profile = await models.profile(request.choice)
    writing = request.max_tokens + profile.thinking
    most = request.reading + writing, profile.price(request.reading, writing) or 0.0
    payer, spent = Payer(budget, None, asked.place, asked.person.id), (0, 0.0)
    rows: list[SpendRow] = []
    tab = Tab(await payer.reserve(*most, closing=False), False, rows.append)
    try:
        done = await models.complete(replace(request, meter=tab, lane=asked.person.id))
        spent = (done.input_tokens + done.output_tokens, done.cost or 0.0)
        return done
    finally:
        tab.close(*spent)
        await budget.record(rows)
