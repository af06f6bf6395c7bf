"""A document as its reader sees it, before anydoc reads it.

anydoc passes on hidden text, and flattens 10² to 102. Each module here rewrites one format so that it does
neither. Names are matched in any namespace, since those differ between Office's ordinary and strict formats.
"""

BLANK_LINE = "\U000f0000"
"""Stands for an empty paragraph, which may be a scene break. anydoc drops those."""
TAB = "\U000f0009"
"""Stands for a tab, which may be all that keeps a figure in its column. anydoc makes it a space."""
