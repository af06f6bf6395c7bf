"""Access, repeats, and what a message means."""
