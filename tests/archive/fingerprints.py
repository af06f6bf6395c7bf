"""How an archive from an earlier release is compared with what it held when it was saved."""

import hashlib
import json

from panelist.archive import lookup
from panelist.archive.document import document
from panelist.archive.record import Record
from panelist_storage import listings


def fingerprints(db):
    """What each session says, reduced to what no release may change."""

    def digest(items, *keys):
        values = json.dumps([[item[key] for key in keys] for item in items])
        return f"{len(items)}:{hashlib.sha256(values.encode()).hexdigest()[:16]}"

    def fingerprint(saved):
        whole = document(saved, prompts=not Record(saved).keeps_secrets)
        return {key: whole[key] for key in ("method", "status", "topic", "parent")} | {
            "turns": digest(whole["turns"] + whole["backstage"], "id", "speaker", "label", "text", "parents"),
            "votes": digest(
                [o for vote in whole["votes"] for o in vote["options"]], "label", "people", "panel"
            ),
            "calls": digest(whole.get("calls", []), "persona", "system", "user", "reply", "input_tokens"),
        }

    return {row.id: fingerprint(lookup.whole(db, row.id)) for row in listings.newest(db, 100)}
