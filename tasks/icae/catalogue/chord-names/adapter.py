from pychord import Chord, find_chords_from_notes


def notes(chord):
    return Chord(chord).components()


def voicing(chord, octave):
    return Chord(chord).components_with_pitch(octave)


def transpose(chord, semitones, key="C"):
    moved = Chord(chord)
    moved.transpose(semitones, key)
    return str(moved)


def identify(notes):
    return [str(chord) for chord in find_chords_from_notes(notes)]


def on_degree(scale, degree, seventh=False):
    return str(Chord.from_note_index(degree, "7" if seventh else "", scale, diatonic=True))
