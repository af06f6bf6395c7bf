"""Reading times from people's words, and the times that follow."""

from contextlib import suppress
from datetime import datetime
from itertools import islice, pairwise
from random import Random

import pytest

from panelist import UsageError
from panelist.timetable import read_timetable, read_zone


def coming(words, now="2027-01-13T12:20+01:00", zone="Europe/Berlin"):
    """By default it is a Wednesday."""
    moment = datetime.fromisoformat(now).timestamp()
    table = read_timetable(words, zone, moment)
    return table, list(islice(table.times(moment), 3))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("every Monday at 9", "18 Jan 09:00, 25 Jan 09:00, 1 Feb 09:00"),
        ("Mondays at nine o'clock", "18 Jan 09:00, 25 Jan 09:00, 1 Feb 09:00"),
        ("9 a.m., weekly on Mon", "18 Jan 09:00, 25 Jan 09:00, 1 Feb 09:00"),
        ("weekdays 09:30", "14 Jan 09:30, 15 Jan 09:30, 18 Jan 09:30"),
        ("mon-fri 9.30am", "14 Jan 09:30, 15 Jan 09:30, 18 Jan 09:30"),
        ("every Sat to Mon at 12am", "16 Jan 00:00, 17 Jan 00:00, 18 Jan 00:00"),
        ("weekends at noon", "16 Jan 12:00, 17 Jan 12:00, 23 Jan 12:00"),
        ("every Tues and Thurs at 12pm", "14 Jan 12:00, 19 Jan 12:00, 21 Jan 12:00"),
        ("every other Monday at 9", "18 Jan 09:00, 1 Feb 09:00, 15 Feb 09:00"),
        ("every 3 weeks on Friday at 9", "15 Jan 09:00, 5 Feb 09:00, 26 Feb 09:00"),
        ("daily at 13", "13 Jan 13:00, 14 Jan 13:00, 15 Jan 13:00"),
        ("every 3 days at 8", "14 Jan 08:00, 17 Jan 08:00, 20 Jan 08:00"),
        ("first Friday of the month at 3pm", "5 Feb 15:00, 5 Mar 15:00, 2 Apr 15:00"),
        ("every second Tuesday of each month at 9", "9 Feb 09:00, 9 Mar 09:00, 13 Apr 09:00"),
        ("the last weekday of every month at 17:00", "29 Jan 17:00, 26 Feb 17:00, 31 Mar 17:00"),
        ("last day of the month at 17:00", "31 Jan 17:00, 28 Feb 17:00, 31 Mar 17:00"),
        ("monthly on the 15th at 9", "15 Jan 09:00, 15 Feb 09:00, 15 Mar 09:00"),
        ("the 30th of the month at 9", "30 Jan 09:00, 28 Feb 09:00, 30 Mar 09:00"),
        ("every 1 March at 9", "1 Mar 09:00, 1 Mar 2028 09:00, 1 Mar 2029 09:00"),
        ("hourly", "13 Jan 13:00, 13 Jan 14:00, 13 Jan 15:00"),
        ("every 90 minutes", "13 Jan 13:00, 13 Jan 14:30, 13 Jan 16:00"),
        ("every 6 hours at 9", "13 Jan 15:00, 13 Jan 21:00, 14 Jan 03:00"),
        ("15 Jan 10:00", "15 Jan 10:00"),
        ("January 2nd at 10", "2 Jan 2028 10:00"),
        ("29 Feb 10:00", "29 Feb 2028 10:00"),
        ("2027-02-01 10:00", "1 Feb 10:00"),
        ("tomorrow at 3pm", "14 Jan 15:00"),
        ("at 9", "14 Jan 09:00"),
        ("Wednesday at 9", "20 Jan 09:00"),
        ("Wednesday at 9pm", "13 Jan 21:00"),
        ("in an hour", "13 Jan 13:20"),
        ("in 2 weeks at 9", "27 Jan 09:00"),
    ],
)
def test_words_give_these_times(words, expected):
    table, times = coming(words)
    assert ", ".join(table.spelt(one)[4:].replace(" 2027", "") for one in times) == expected


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "time of day"),
        ("every Monday", "time of day"),
        ("every Monday at 25", "not a time of day"),
        ("daily 13pm", "not a time of day"),
        ("daily at 9 and 17:00", "one time of day"),
        ("every 59 minutes", "at most once an hour"),
        ("every minute", "at most once an hour"),
        ("every 0 days at 9", "not a time that I can read"),
        ("every Monday at 9 except holidays", "not a time that I can read"),
        ("every Mondy at 9", "not a time that I can read"),
        ("fifth Friday of the month at 9", "not a time that I can read"),
        ("30 Feb 10:00", "no such date"),
        ("every 31 April at 9", "no such date"),
        ("1/2 10:00", "two ways"),
        ("today at 9", "has passed.*12:20"),
        ("0001-01-01 10:00", "has passed"),
        ("9999-12-31 23:59", "five years"),
        (f"in {'9' * 80} hours", "five years"),
        ("daily " * 50, "over 100"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(words, cause):
    with pytest.raises(UsageError, match=cause) as caught:
        coming(words)
    assert caught.value.field == "when"


def test_any_jumble_is_refused_or_repeats_at_most_hourly():
    words = "every other 0 2 31st 29 feb mon - to day days week month of last in at 9 02:30 pm hours 1h30m 2028 ٣ ."
    random, read = Random(0), 0
    for _ in range(3000):
        with suppress(UsageError):
            _, times = coming(" ".join(random.choices(words.split(), k=random.randint(1, 5))))
            assert times
            assert all(later - earlier >= 3600 for earlier, later in pairwise(times))
            read += 1
    assert read > 20


@pytest.mark.parametrize(
    ("words", "now", "expected", "hours"),
    [
        ("daily at 02:30", "2027-03-27T00:00+01:00", ["02:30", "03:30", "02:30"], [24, 23]),
        ("daily at 02:30", "2027-10-30T00:00+02:00", ["02:30"] * 3, [24, 25]),
        ("daily at 02:30", "2027-10-31T02:10+01:00", ["02:30"] * 3, [24, 24]),
        ("every Monday at 9", "2027-03-20T00:00+01:00", ["09:00"] * 3, [167, 168]),
        ("hourly", "2027-10-31T01:30+02:00", ["02:00", "02:00", "03:00"], [1, 1]),
    ],
)
def test_daylight_saving_neither_drops_nor_doubles_a_time(words, now, expected, hours):
    table, times = coming(words, now)
    assert [table.spelt(one)[-5:] for one in times] == expected
    assert [(later - earlier) / 3600 for earlier, later in pairwise(times)] == hours


def test_a_zone_goes_by_its_name_or_its_city():
    typed = ("europe/berlin", " New York ", "utc", "Istanbul")
    assert [read_zone(one) for one in typed] == ["Europe/Berlin", "America/New_York", "UTC", "Asia/Istanbul"]
    with pytest.raises(UsageError, match="Did you mean Europe/Berlin"):
        read_zone("Europe/Berln")
    for wrong in ("", "EST", "Etc/GMT+5", "Europe", "Mars/Olympus"):
        with pytest.raises(UsageError, match="time zone"):
            read_zone(wrong)
