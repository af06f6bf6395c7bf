"""An MCP server, for the tests to start."""

import os

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("notes")
reads = server.tool(annotations=ToolAnnotations(read_only_hint=True))


@reads
def read(name: str) -> str:
    """Read a note."""
    if name == "die":
        os._exit(1)
    if name == "missing":
        raise LookupError
    return f"Churn rose in March. Passed: {os.environ.get('PASSED')}. Kept: {os.environ.get('KEPT')}."


@server.tool()
def write(text: str) -> str:
    """Write a note."""
    return "Written."


server.run()
