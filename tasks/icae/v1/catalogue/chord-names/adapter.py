import re

from pychord import Chord, QualityManager, find_chords_from_notes
from pychord.utils import note_to_val, transpose_note

SYNONYMS = {"maj": "", "min": "m", "-": "m", "maj7": "M7", "m7b5": "m7-5", "2": "add9"}
OWN = {"5": RULES.power, "sus": RULES.sus, "11": RULES.eleventh, "13": RULES.thirteenth}
for suffix, degrees in OWN.items():
    QualityManager().set_quality(suffix, tuple(degrees.split()))


def _read(symbol):
    if RULES.other_roots == "german":
        symbol = re.sub("^H", "B", symbol)
    return Chord(symbol[:1].upper() + symbol[1:] if RULES.other_roots == "lower" else symbol)


def _spelled(note):
    if RULES.spelling == "strict":
        return note
    return transpose_note(note, 0, "G" if RULES.spelling == "sharps" else "F")


def _written(chord):
    suffix = str(chord.quality)
    standard = SYNONYMS.get(suffix, suffix)
    house = {
        "": RULES.major,
        "m": RULES.minor,
        "M7": RULES.major_seventh,
        "m7-5": RULES.half_diminished,
    }
    return chord.root + house.get(standard, standard) + str(chord)[len(chord.root + suffix) :]


def notes(chord):
    return list(map(_spelled, _read(chord).components()))


def voicing(chord, octave):
    read = _read(chord)
    pitches = read.components(visible=False)
    anchor = pitches[0] if read.on or RULES.anchor == "lowest" else note_to_val(read.root)
    start = note_to_val(RULES.octave_start)
    numbers = [octave + (pitch - start) // 12 - (anchor - start) // 12 for pitch in pitches]
    return [f"{note}{number}" for note, number in zip(notes(chord), numbers, strict=True)]


def transpose(chord, semitones, key=None):
    if RULES.far != "any" and abs(semitones) > int(RULES.far):
        raise ValueError("too far")
    flat = RULES.keyless == "flat" or (RULES.keyless == "direction" and semitones < 0)
    moved = _read(chord)
    moved.transpose(semitones, key or ("F" if flat else "G"))
    return _written(moved) if RULES.moved_suffix == "standard" else str(moved)


def identify(notes):
    names = list(map(_written, find_chords_from_notes(notes)))
    if RULES.inverted_name == "plain":
        names = [name.partition("/")[0] for name in names]
    return {"all": names, "first": names[:1], "sorted": sorted(names)}[RULES.listed]


def on_degree(scale, degree, seventh=None):
    seventh = RULES.default_size == "seventh" if seventh is None else seventh
    return _written(Chord.from_note_index(degree, "7" if seventh else "", scale, diatonic=True))
