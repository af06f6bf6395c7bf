"""The built-in methods. They use only the public API, and arrive through the same hook as anyone's."""

from panelist import Method, hookimpl


@hookimpl
def register_methods() -> list[Method]:
    from panelist_plugins.ask import ask
    from panelist_plugins.brainstorm import brainstorm
    from panelist_plugins.chat import chat
    from panelist_plugins.cocreate import cocreate
    from panelist_plugins.critique import critique
    from panelist_plugins.debate import debate
    from panelist_plugins.discuss import discuss
    from panelist_plugins.review import review
    from panelist_plugins.solo import solo
    from panelist_plugins.solve import solve
    from panelist_plugins.synthesize import synthesize
    from panelist_plugins.teach import teach
    from panelist_plugins.workshop import workshop

    return [
        brainstorm,
        discuss,
        debate,
        review,
        critique,
        workshop,
        cocreate,
        solve,
        synthesize,
        chat,
        solo,
        teach,
        ask,
    ]
