from datetime import timedelta

import srt

MILLISECOND = timedelta(milliseconds=1)


def read(text):
    return [
        {
            "number": cue.index,
            "start": cue.start // MILLISECOND,
            "end": cue.end // MILLISECOND,
            "text": cue.content,
            "extra": cue.proprietary,
        }
        for cue in srt.parse(text)
    ]


def write(cues, first=1):
    subtitles = [
        srt.Subtitle(
            cue.get("number"),
            cue["start"] * MILLISECOND,
            cue["end"] * MILLISECOND,
            cue["text"],
            cue.get("extra", ""),
        )
        for cue in cues
    ]
    return srt.compose(subtitles, start_index=first)


def to_milliseconds(timestamp):
    return srt.srt_timestamp_to_timedelta(timestamp) // MILLISECOND


def to_timestamp(milliseconds):
    return srt.timedelta_to_srt_timestamp(milliseconds * MILLISECOND)
