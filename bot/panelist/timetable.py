"""When something happens, once or on a repeat, in a named time zone; and reading that from a person's words.

A rule runs on the wall clock. A time that daylight saving skips comes as much later as the clocks jumped, and
one that it repeats comes only the first time. "Every 3 hours" counts elapsed hours instead.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil.parser import parserinfo
from dateutil.rrule import rrulestr

from panelist.errors import UsageError
from panelist.options import Duration

EXAMPLES = "every Monday at 9, weekdays 09:30, first Friday of the month at 3pm, or 15 Jan 10:00"
_NO_TIME = "Give a time of day too, such as at 9, 09:30 or 3pm."
_HOUR, _YEAR = 3600, 366 * 86400
_LONGEST = 100
_NAMES = parserinfo()
_DAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_DAY_WORDS = {"weekday": _DAYS[:5], "workday": _DAYS[:5], "weekend": _DAYS[5:], "day": _DAYS}
_DAY_WORDS |= {"tues": ("TU",), "thur": ("TH",)}
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_PLACES = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": -1}
_SPELLINGS = {
    **{word: str(n) for n, word in enumerate(_NUMBERS.split(), 1)},
    "noon": "12:00",
    "midday": "12:00",
    "midnight": "0:00",
    "each": "every",
    "other": "2",
    "hourly": "every hour",
    "daily": "every day",
    "weekly": "every week",
    "monthly": "every month",
    "yearly": "every year",
    "fortnightly": "every 2 weeks",
    "an": "1",
    "a": "1",
    **dict.fromkeys(("on", "the", "and", "o'clock", "o’clock"), ""),
}
_TIME = re.compile(
    r"(?<!\S)(?:at |(?=\d+(?:[:.]\d| ?[ap]m\b)))(\d{1,2})(?:[:.](\d\d))? ?([ap]m)?(?!\S)",
)
_DATE = re.compile(r"(?:(\d\d?)(?:st|nd|rd|th)? (?:of )?([a-z]+)|([a-z]+) (\d\d?)(?:st|nd|rd|th)?)( \d{4})?")


@dataclass(frozen=True)
class Timetable:
    words: str
    """As they were typed."""
    zone: str
    start: float
    """The only time or, for a repeat, the first."""
    rule: str = ""
    """An RFC 5545 rule, which names its own time of day."""
    step: float = 0.0
    """The seconds between repeats, for one with no rule."""

    @property
    def repeats(self) -> bool:
        return bool(self.rule or self.step)

    def times(self, after: float) -> Iterator[float]:
        if self.rule:
            zone = ZoneInfo(self.zone)
            midnight = datetime.combine(datetime.fromtimestamp(self.start, zone), time())
            since = datetime.fromtimestamp(after, zone).replace(tzinfo=None) - timedelta(days=2)
            for local in rrulestr(self.rule, dtstart=midnight).xafter(since):
                if (moment := local.replace(tzinfo=zone).timestamp()) > after:
                    yield (after := moment)
        elif self.step:
            moment = self.start + max(0, (after - self.start) // self.step) * self.step
            while True:
                if moment > after:
                    yield moment
                moment += self.step
        elif self.start > after:
            yield self.start

    def next(self, after: float) -> float | None:
        return next(self.times(after), None)

    def spelt(self, moment: float) -> str:
        local = datetime.fromtimestamp(moment, ZoneInfo(self.zone))
        return f"{local:%a} {local.day} {local:%b %Y %H:%M}"


def read_zone(text: str) -> str:
    """A zone's name, from that or from its city. The first call reads the disk."""
    zones, wanted = _zones(), "_".join(text[:_LONGEST].casefold().split()).removesuffix("_time")
    found = zones.get(wanted, [])
    # A city may be listed under two names, and two places may have one name.
    offsets = {ZoneInfo(name).utcoffset(datetime(2025, 1, 1)) for name in found}
    if len(offsets) == 1:
        return found[0]
    if not wanted:
        raise UsageError("Name a time zone, such as Europe/Berlin, America/New_York or UTC.", "zone")
    close = found or [zones[key][0] for key in get_close_matches(wanted, zones, 1, 0.8) if wanted[4:]]
    hint = f"Did you mean {' or '.join(close)}?" if close else "Name one such as Europe/Berlin, or UTC."
    raise UsageError(f'"{text[:40]}" is not the name of one time zone. {hint}', "zone")


@cache
def _zones() -> dict[str, list[str]]:
    """Not EST and its like, which ignore daylight saving, nor Etc/GMT+5, which is five hours behind."""
    zones = {"utc": ["UTC"], "uk": ["Europe/London"]}
    for name in sorted(available_timezones()):
        if "/" in name and not name.startswith("Etc/"):
            for key in (name, name.rpartition("/")[2]):
                zones.setdefault(key.casefold(), []).append(name)
    return zones


def read_timetable(words: str, zone: str, now: float) -> Timetable:
    """Every word must be understood, since a guess would spend money at the wrong time."""
    words = " ".join(words.split())
    try:
        if len(words) > _LONGEST:
            raise UsageError(f"That is over {_LONGEST} characters. Write it as in: {EXAMPLES}.")
        table = _read(Timetable(words, zone, now), datetime.fromtimestamp(now, ZoneInfo(zone)))
        if table.start > now + 5 * _YEAR:
            raise UsageError("That is more than five years away.")
        if (first := table.next(now)) is None:
            raise UsageError(f"That time has passed. In {zone} it is now {table.spelt(now)}.")
    except UsageError as error:
        raise UsageError(str(error), "when") from None
    return replace(table, start=first)


def _read(table: Timetable, now: datetime) -> Timetable:
    typed = re.sub(r"([ap])\.m\.?", r"\1m", table.words.casefold()).replace(",", " ").rstrip(".").split()
    text = " ".join(filter(None, (_SPELLINGS.get(word, word) for word in typed)))
    clock = _time_of_day(text)
    days = " ".join(_TIME.sub("", text).split())
    lead, _, rest = days.partition(" ")
    span, minute = _span(rest), table.start // 60 * 60

    def at(day: date) -> float:
        if clock is None:
            raise UsageError(_NO_TIME)
        return datetime.combine(day, clock, now.tzinfo).timestamp()

    if lead == "every" and span is not None:
        if span < _HOUR:
            raise UsageError("A schedule can repeat at most once an hour.")
        if span > _YEAR:
            raise UsageError("A schedule must repeat at least once a year.")
        start = minute - now.minute * 60 + _HOUR if clock is None else at(now.date())
        return replace(table, start=start, step=span)
    if lead == "in" and span is not None and clock is None:
        return replace(table, start=table.start + span)
    if rule := _rule(days):
        if clock is None:
            raise UsageError(_NO_TIME)
        timed = f"{rule};BYHOUR={clock.hour};BYMINUTE={clock.minute}"
        # "Every other Monday" begins with the coming Monday, whichever week that is in.
        first = replace(table, rule=re.sub(r";INTERVAL=\d+", "", timed)).next(table.start)
        return replace(table, rule=timed, start=first or table.start)
    if dates := _dates(days, now.date()):
        return replace(table, start=next((at(day) for day in dates if at(day) > table.start), at(dates[0])))
    raise UsageError(f'"{table.words}" is not a time that I can read. Write it as in: {EXAMPLES}.')


def _time_of_day(text: str) -> time | None:
    if not (found := list(_TIME.finditer(text))):
        return None
    if found[1:]:
        raise UsageError("Give one time of day. For another, make another schedule.")
    hour, minute, half = int(found[0][1]), int(found[0][2] or 0), found[0][3]
    if minute > 59 or not (1 <= hour <= 12 if half else hour < 24):
        raise UsageError(f'"{found[0][0].removeprefix("at ").strip()}" is not a time of day.')
    if not half and found[0][1] in tuple("123456"):
        raise UsageError(f"That could be morning or afternoon. Write {hour}pm, or 0{hour}:{minute:02}.")
    return time(hour % 12 + 12 * (half == "pm") if half else hour, minute)


def _span(text: str) -> float | None:
    """Hours, minutes or seconds. Days go by the calendar."""
    if re.fullmatch(r"[\d. hm]*(?:h|hr|hour|m|min|minute|s|sec|second)s?", text):
        with suppress(ValueError):
            return float(Duration.parse(text if text[0].isdigit() else f"1 {text}"))
    return None


def _rule(text: str) -> str:
    if found := re.fullmatch(r"(?:every )?(.+?) (?:of |of every |every )month|every month (.+)", text):
        return _monthly(found[1] or found[2])
    if found := re.fullmatch(r"every (?:([1-9]\d?) )?(days?$|weeks? |)(.*)", text):
        interval = f";INTERVAL={found[1] or 1}"
        if found[2].startswith("day"):
            return f"FREQ=DAILY{interval}"
        if days := _weekdays(found[3]):
            return f"FREQ=WEEKLY{interval};BYDAY={','.join(days)}"
    if (found := re.fullmatch(r"every (?:year )?(.+)", text)) and (day := _dates(found[1], date(2000, 1, 1))):
        yearly = _DATE.fullmatch(found[1]) and day[0].year == 2000
        return f"FREQ=YEARLY;BYMONTH={day[0].month};BYMONTHDAY={day[0].day}" if yearly else ""
    days = _weekdays(text)
    return f"FREQ=WEEKLY;BYDAY={','.join(days)}" if days[1:] or (days and text.endswith("days")) else ""


def _monthly(text: str) -> str:
    if found := re.fullmatch(r"(?:day )?([1-9]|[12]\d|3[01])(?:st|nd|rd|th)?", text):
        # The last of these that a month has, so that "the 31st" does not skip February.
        days = range(min(int(found[1]), 28), int(found[1]) + 1)
        return f"FREQ=MONTHLY;BYMONTHDAY={','.join(map(str, days))};BYSETPOS=-1"
    word, _, rest = text.partition(" ")
    place = (_PLACES | {"1st": 1, "2nd": 2, "3rd": 3, "4th": 4}).get(word)
    among = _weekdays(rest or "day") if " " not in rest else []
    return f"FREQ=MONTHLY;BYDAY={','.join(among)};BYSETPOS={place}" if place and among else ""


def _weekdays(text: str) -> list[str]:
    """Empty unless every word is a day, or a range of days."""
    days: list[str] = []
    for word in re.sub(r" ?[-–] ?| to ", "-", text).split():
        ends = [_weekday(end) for end in word.split("-")]
        if not all(ends) or len(ends) > 2:
            return []
        first, last = _DAYS.index(ends[0][0]), _DAYS.index(ends[-1][-1])
        days += (_DAYS * 2)[first : first + (last - first) % 7 + 1]
    return list(dict.fromkeys(days))


def _weekday(word: str) -> tuple[str, ...]:
    for spelling in (word, word.removesuffix("s")):
        if (number := _NAMES.weekday(spelling)) is not None:
            return (_DAYS[number],)
    return _DAY_WORDS.get(word) or _DAY_WORDS.get(word.removesuffix("s"), ())


def _dates(text: str, today: date) -> list[date]:
    """The days that a single occasion could mean, soonest first."""
    ahead = {"": [0, 1], "today": [0], "tomorrow": [1]}.get(text)
    if found := re.fullmatch(r"in (\d{1,4}) (day|week)s?", text):
        ahead = [int(found[1]) * (7 if found[2] == "week" else 1)]
    elif len(days := _weekdays(text.removeprefix("next ").removeprefix("this "))) == 1:
        wait = (_DAYS.index(days[0]) - today.weekday()) % 7
        ahead = [wait or 7] if text.startswith("next ") else [wait, wait + 7]
    if ahead:
        return [today + timedelta(days=n) for n in ahead]
    if re.fullmatch(r"\d\d?[/.-]\d\d?(?:[/.-]\d*)?", text):
        raise UsageError("That date reads two ways. Name the month, as in 15 Jan, or write 2030-01-15.")
    if found := re.fullmatch(r"(\d{4})-(\d\d?)-(\d\d?)", text):
        years, month, day = [int(found[1])], int(found[2]), int(found[3])
    elif (found := _DATE.fullmatch(text)) and (month := _NAMES.month(found[2] or found[3])):
        years = [int(found[5])] if found[5] else list(range(today.year, today.year + 5))
        day = int(found[1] or found[4])
    else:
        return []
    dates = []
    for year in years:
        with suppress(ValueError):
            dates.append(date(min(max(year, 1972), 2999), month, day))
    if not dates:
        raise UsageError(f'There is no such date as "{text}".')
    return dates
