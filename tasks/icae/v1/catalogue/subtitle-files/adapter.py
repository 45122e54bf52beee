import re
from datetime import timedelta

import srt

MILLISECOND = timedelta(milliseconds=1)


def _trimmed(text):
    return "\n".join(line.strip(" ") for line in text.split("\n"))


def _text(content):
    if RULES.after_blank == "cut":
        content = content.split("\n\n")[0]
    if RULES.after_blank == "closed":
        content = re.sub(r"\n\n+", "\n", content)
    if RULES.read_text == "plain":
        return _trimmed(re.sub(r"<[^>]*>", "", content))
    return content[:1].upper() + content[1:] if RULES.read_text == "capital" else content


def read(text):
    if not text.strip() and RULES.empty_file == "error":
        raise ValueError("an empty file")
    first = srt.SRT_REGEX.search(text)
    if first and RULES.preamble == "skipped":
        text = text[first.start() :]
    cues, number = [], 0
    for position, cue in enumerate(srt.parse(text)):
        number = number + 1 if cue.index is None else cue.index
        cues.append(
            {
                "number": {"kept": cue.index, "filled": number}.get(RULES.numbers, position),
                "start": cue.start // MILLISECOND,
                "end": cue.end // MILLISECOND,
                "text": _text(cue.content),
                "extra": cue.proprietary.lstrip(" " if RULES.extra_spaces == "all" else ""),
            }
        )
    return cues


def _start(milliseconds):
    if milliseconds < 0 and RULES.early == "error":
        raise ValueError("a negative start")
    return max(milliseconds, 0) if RULES.early == "zero" else milliseconds


def write(cues, first=1):
    subtitles = [
        srt.Subtitle(
            cue.get("number"),
            _start(cue["start"]) * MILLISECOND,
            cue["end"] * MILLISECOND,
            _trimmed(cue["text"]) if RULES.written_spaces == "trimmed" else cue["text"],
            cue.get("extra", "") if RULES.extra_written == "kept" else "",
        )
        for cue in cues
    ]
    return srt.compose(subtitles, start_index=first, eol=RULES.line_end)


def to_milliseconds(timestamp):
    return srt.srt_timestamp_to_timedelta(timestamp) // MILLISECOND


def to_timestamp(milliseconds):
    return srt.timedelta_to_srt_timestamp(milliseconds * MILLISECOND)
