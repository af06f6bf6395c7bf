"""The built-in methods. They use only the public API, and arrive through the same hook as anyone's."""

from panelist import Method, hookimpl


@hookimpl
def register_methods() -> list[Method]:
    from panelist_plugins.ask import ask
    from panelist_plugins.brainstorm import brainstorm

    return [brainstorm, ask]
