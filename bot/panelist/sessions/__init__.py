"""Running sessions: the router, the manager, and the `Session` that a method talks to."""
