"""An action that is done never runs again, so its copies of the whole board need not be kept."""

from collections.abc import Collection
from dataclasses import replace

from panelist_storage.rows import StepRow


def lightened(steps: Collection[StepRow], prefix: str) -> list[StepRow]:
    """Those under the prefix that held the board, emptied. A report needs each idea's vector, but only once."""
    bulky = [step for step in steps if step.kind in ("board", "embed")]
    own = [step for step in bulky if step.key.startswith(prefix)]
    others = (step.result for step in bulky if step.kind == "embed" and not step.key.startswith(prefix))
    known = {(saved["kind"], key) for saved in others for key in saved.get("keys", ())} if own else set()

    def light(step: StepRow) -> StepRow:
        if step.kind == "board":
            return replace(step, result=[])
        saved = step.result
        new = [place for place, key in enumerate(saved["keys"]) if (saved["kind"], key) not in known]
        return replace(
            step, result=saved | {name: [saved[name][n] for n in new] for name in ("vectors", "keys")}
        )

    return list(map(light, own))
