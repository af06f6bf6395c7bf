"""File the chosen idea as an issue on GitHub. Set TRACKER_REPOSITORY to owner/name, and TRACKER_TOKEN."""

from typing import Annotated

import aiohttp

from panelist import Config, PanelistError, Source, Tool, hookimpl, tool


@tool(writes=True, button="File in the tracker")
async def file_issue(
    config: Config, title: str, body: str, labels: Annotated[list[str] | None, "With commas between"] = None
) -> Source:
    """Open an issue in the team's tracker."""
    repository, token = (config.environ.get(f"TRACKER_{name}") for name in ("REPOSITORY", "TOKEN"))
    if not (repository and token):
        raise PanelistError("the operator has not set up the tracker")
    address = f"{config.environ.get('TRACKER_API', 'https://api.github.com')}/repos/{repository}/issues"
    issue = {"title": title, "body": body, "labels": labels or []}
    async with (
        aiohttp.ClientSession(headers={"Authorization": f"Bearer {token}"}) as http,
        http.post(address, json=issue) as reply,
    ):
        if reply.status != 201:
            raise PanelistError(f"the tracker answered {reply.status}")
        filed = await reply.json()
    return Source(title, f"Issue {filed['number']}", filed["html_url"])


@hookimpl
def register_tools() -> list[Tool]:
    return [file_issue]
