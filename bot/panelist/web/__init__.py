"""Reading what people link to. It knows nothing of a running session."""
