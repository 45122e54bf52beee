import io
import os
import tempfile
from pathlib import Path

import dotenv
from dotenv.parser import parse_stream


def _edited(text, edit, *args):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, ".env")
        path.write_text(text, encoding="utf-8")
        edit(path, *args)
        return path.read_text(encoding="utf-8")


def read(text, environment=None):
    os.environ.clear()
    os.environ.update(environment or {})
    return dotenv.dotenv_values(stream=io.StringIO(text))


def bad_lines(text):
    return [binding.original.line for binding in parse_stream(io.StringIO(text)) if binding.error]


def set(text, name, value):
    return _edited(text, dotenv.set_key, name, value)


def unset(text, name):
    return _edited(text, dotenv.unset_key, name)
