"""ODT without hidden text, comments and the readings above ruby, and with its raised digits."""

from collections.abc import Mapping

from panelist.files.raised import shifted
from panelist.files.visible import TAB
from panelist.files.visible.markup import (
    Element,
    attribute,
    edited,
    local_name,
    parse,
    replace_with_text,
    words,
)

_UNSEEN = ("annotation", "tracked-changes", "hidden-text", "ruby-text")
_Styles = Mapping[tuple[str, str], Element]


def visible(parts: Mapping[str, bytes]) -> dict[str, bytes]:
    shared = _styles(parse(parts["styles.xml"])) if "styles.xml" in parts else {}
    return edited(parts, rb"document-content", lambda root: _edit(root, {**shared, **_styles(root)}))


def _styles(root: Element) -> _Styles:
    return {(attribute(s, "family"), attribute(s, "name")): s for s in root.iter("{*}style")}


def _edit(root: Element, styles: _Styles) -> None:
    # From the end, so that what is inside an element is dealt with before the element is.
    for element in reversed(root.findall("{*}body//*")):
        name = local_name(element)
        if name == "hidden-paragraph" and attribute(element, "is-hidden") == "true":
            replace_with_text(next(element.iterancestors("{*}p", "{*}h"), element))
        elif (
            name in _UNSEEN
            or (name == "section" and attribute(element, "display") == "none")
            or (name == "section" and attribute(element, "is-hidden") == "true")
            or _property(element, "display", styles) == "none"
        ):
            replace_with_text(element)
        elif name == "tab":
            replace_with_text(element, TAB)
        elif name == "span" and not len(element):
            height = _property(element, "text-position", styles).partition(" ")[0]
            if height.strip("-0.%"):
                element.text = shifted(words(element), up=not height.startswith(("sub", "-")))


def _property(element: Element, name: str, styles: _Styles) -> str:
    """From the element's style, or from one that it inherits."""
    family = {"span": "text", "p": "paragraph", "h": "paragraph"}.get(local_name(element), "")
    key, seen = (family, attribute(element, "style-name")), set()
    while key in styles and key not in seen:
        if value := attribute(styles[key].find("{*}text-properties"), name):
            return value
        seen.add(key)
        key = (family, attribute(styles[key], "parent-style-name"))
    return ""
