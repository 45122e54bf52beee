"""vobject expanding a calendar's recurring events."""

import vobject

RULES = ["WEEKLY;BYDAY=MO,WE,FR", "MONTHLY;BYDAY=-1FR", "DAILY;INTERVAL=2", "MONTHLY;BYMONTHDAY=15"]


def workload_expand_calendar(rng):
    events = "".join(
        f"BEGIN:VEVENT\r\nUID:{index}\r\n"
        f"DTSTART:2024{rng.randrange(1, 13):02}{rng.randrange(1, 29):02}T090000\r\n"
        f"RRULE:FREQ={rule};COUNT=100\r\nEND:VEVENT\r\n"
        for index, rule in enumerate(RULES * 2)
    )
    calendar = vobject.readOne(f"BEGIN:VCALENDAR\r\nVERSION:2.0\r\n{events}END:VCALENDAR\r\n")
    return [[day.toordinal() for day in event.getrruleset()] for event in calendar.vevent_list]
