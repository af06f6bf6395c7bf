"""The tools that a process has: its plugins', its MCP servers', and web search."""
