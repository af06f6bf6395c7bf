"""The terminal as a platform, for one person and one thread.

`platform` draws what the core sends, on a `screen` or, where the terminal can redraw, a `live` one.
`dialogue` decides what a typed line means, and `session` runs both until the person leaves.
"""
