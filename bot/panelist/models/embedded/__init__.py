"""The embedded model."""

from panelist.errors import UsageError


class EmbeddedModels:
    def __init__(self, config, notify): ...

    async def profile(self, model):
        raise UsageError("The embedded model is not built yet.")

    async def complete(self, model, request, on_text):
        raise UsageError("The embedded model is not built yet.")

    async def close(self): ...
