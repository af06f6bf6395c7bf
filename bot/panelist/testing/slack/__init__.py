"""A strict stand-in for Slack on loopback, for the real SDK to talk to. docs/slack.md shows its use.

It is written from Slack's documentation and, where that is silent, takes the worse side.
"""

from panelist.testing.slack.faults import Faults
from panelist.testing.slack.people import Member
from panelist.testing.slack.server import FakeSlack
from panelist.testing.slack.transport import Unanswered
from panelist.testing.slack.workspace import Channel, Message, View

__all__ = ["Channel", "FakeSlack", "Faults", "Member", "Message", "Unanswered", "View"]
