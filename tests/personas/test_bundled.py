from panelist.personas.catalogue import Catalogue
from panelist.registry import Registry


def test_every_bundled_persona_is_short_and_told_apart_at_a_glance():
    personas = Registry().personas.values()
    assert len(personas) >= 12
    assert [p.id for p in personas if len(p.describe().split()) > 60] == []
    for field in ("name", "emoji", "speciality", "prompt"):
        assert len({getattr(persona, field) for persona in personas} - {""}) == len(personas), field


def test_every_ready_panel_and_every_methods_default_can_be_seated():
    registry = Registry()
    catalogue = Catalogue(registry.personas, registry.panels)
    assert catalogue.panels.keys() >= {"product", "game-jam", "fiction", "research", "six-hats"}
    assert catalogue.problems == ()
    assert all(catalogue.seat([*method.panel, "chair"]) for method in registry.methods.values())
