import fnmatch
import posixpath
import re
import stat

from pyfakefs import fake_filesystem, fake_open, fake_os

WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|[^\s'"])+""")
PIECE = re.compile(r"""'([^']*)'|"([^"]*)"|([^'"]+)""")
WITHOUT_PATHS = ("echo", "set", "grep")


def fail(condition):
    if condition:
        raise OSError("the command failed")


def split(words, signs):
    """Runs of words, each with the sign before it."""
    runs = [(None, [])]
    for word in words:
        runs.append((word, [])) if word in signs else runs[-1][1].append(word)
    return runs


def cased(path):
    return path.lower() if path != path.lower() and RULES.name_case == "lower" else path


def is_hidden(name):
    return name[0] == "." or (name[0] == "_" and RULES.hidden == "both")


def size(lines):
    return sum(len(line) + 1 for line in lines)


class Disk:
    """The package's file system, with files as lists of lines."""

    def __init__(self, entries, locked=()):
        system = fake_filesystem.FakeFilesystem()
        self.os, self.open = fake_os.FakeOsModule(system), fake_open.FakeFileOpen(system)
        self.path = self.os.path
        self.restore(entries, locked)

    def restore(self, entries, locked=()):
        for path, entry in entries.items():
            if entry is None:
                self.os.makedirs(path, exist_ok=True)
            elif isinstance(entry, str):
                self.os.symlink(entry, path)
            else:
                self.write(path, entry)
            if path in locked:
                self.os.chmod(path, 0o444)

    def read(self, path):
        with self.open(path, encoding="ascii") as file:
            return file.read().split("\n")[:-1]

    def write(self, path, lines):
        fail(self.is_locked(path))
        with self.open(path, "w", encoding="ascii") as file:
            file.write("".join(f"{line}\n" for line in lines))

    def is_folder(self, path):
        return self.path.isdir(path) and not self.path.islink(path)

    def is_locked(self, path):
        return self.path.isfile(path) and not self.os.stat(path).st_mode & stat.S_IWUSR

    def beneath(self, path):
        yield path
        for name in sorted(self.os.listdir(path)) if self.is_folder(path) else ():
            yield from self.beneath(posixpath.join(path, name))

    def entries(self, top="/"):
        def entry(path):
            if self.path.islink(path):
                return self.os.readlink(path)
            return None if self.path.isdir(path) else self.read(path)

        return {path: entry(path) for path in self.beneath(top) if path != "/"}

    def used(self):
        return sum(size(entry) for entry in self.entries().values() if isinstance(entry, list))

    def remove(self, top):
        for path in reversed(list(self.beneath(top))):
            self.os.rmdir(path) if self.is_folder(path) else self.os.remove(path)


class Shell:
    """Each `do_` method is a command. It raises `OSError` before it changes anything."""

    def __init__(self):
        self.disk, self.folder = Disk({"/home": None, "/tmp": None}), None
        self.variables, self.removed, self.room, self.piped = {}, [], None, []

    def at(self, path):
        return posixpath.normpath(
            path if path[:1] == "/" else posixpath.join(self.folder or RULES.start, path)
        )

    def variable(self, found):
        if found[1] in self.variables:
            return self.variables[found[1]]
        fail(RULES.unset == "fails")
        return found[0] if RULES.unset == "kept" else ""

    def expanded(self, word):
        pieces = PIECE.findall(word)
        text = "".join(
            single or re.sub(r"\$(\w+)", self.variable, double or bare)
            for single, double, bare in pieces
        )
        if not any(re.search(r"[*?]", bare) for _, _, bare in pieces):
            return [text]
        folder, pattern = posixpath.split(text)
        names = sorted(fnmatch.filter(self.disk.os.listdir(self.at(folder)), pattern))
        names = [name for name in names if not is_hidden(name) or RULES.glob_hidden == "match"]
        fail(not names and RULES.no_match == "fails")
        return [posixpath.join(folder, name) for name in names] or [text] * (
            RULES.no_match == "kept"
        )

    def pipeline(self, words):
        words, sign, target = (
            (words[:-2], *words[-2:]) if words[-2:-1] in ([">"], [">>"]) else (words, "", "")
        )
        self.piped = []
        for _, command in split(words, ["|"]):
            name, *arguments = (each for word in command for each in self.expanded(word))
            if not hasattr(self, f"do_{name}"):
                name = dict(zip(RULES.aliases.split(), ("ls", "rm", "cp"), strict=True)).get(name)
            fail(not name)
            flags = {"flag": True} if arguments[:1] in (["-r"], ["-a"]) else {}
            arguments = arguments[len(flags) :]
            arguments = arguments if name in WITHOUT_PATHS else map(cased, arguments)
            self.piped = getattr(self, f"do_{name}")(*arguments, **flags) or []
        if not sign:
            return self.piped
        return self.redirect(sign, self.at(cased(*self.expanded(target))))

    def redirect(self, sign, path):
        exists = self.disk.path.exists(path)
        old, lines = self.disk.read(path) if exists else [], self.piped
        if sign == ">":
            fail(exists and {"fails": True, "empty": old}.get(RULES.clobber))
        else:
            fail(not exists and RULES.append_new == "fails")
        kept = old if sign == ">>" else []
        while self.room and self.disk.used() - size(old) + size(kept + lines) > self.room:
            fail(RULES.full == "fails")
            lines = lines[:-1]
        self.disk.write(path, kept + lines)
        return []

    def do_pwd(self):
        return [self.at(".")]

    def do_cd(self, path=None):
        path = self.at(path or RULES.bare_cd)
        fail(not self.disk.path.isdir(path))
        real = self.disk.path.realpath(path)
        self.folder = real if real == path or RULES.cd_link == "real" else path

    def do_ls(self, path=".", flag=False):
        def mark(name):
            inner = posixpath.join(self.at(path), name)
            if self.disk.path.islink(inner):
                return RULES.link_mark
            return RULES.folder_mark if self.disk.is_folder(inner) else "NAME"

        def rank(name):
            is_file = not self.disk.is_folder(posixpath.join(self.at(path), name))
            return {"folders": is_file, "length": len(name)}.get(RULES.ls_order, 0), name

        names = [
            name for name in self.disk.os.listdir(self.at(path)) if flag or not is_hidden(name)
        ]
        return [mark(name).replace("NAME", name) for name in sorted(names, key=rank)]

    def do_mkdir(self, path):
        path = self.at(path)
        fail(not self.disk.path.isdir(posixpath.dirname(path)) and RULES.parents == "fails")
        fail(self.disk.path.isdir(path) and RULES.exists == "fails")
        self.disk.os.makedirs(path, exist_ok=True)

    def do_touch(self, path):
        path = self.at(path)
        if self.disk.path.exists(path):
            return fail(RULES.touch == "fails")
        if not self.disk.path.exists(posixpath.dirname(path)) and RULES.touch_parent == "made":
            self.disk.os.makedirs(posixpath.dirname(path))
        return self.disk.write(path, [])

    def do_rm(self, *paths, flag=False):
        disk, here = self.disk, self.at(".") + "/"
        paths = [
            path
            for path in map(self.at, paths)
            if disk.path.lexists(path) or fail(RULES.rm_missing == "fails")
        ]
        for path in paths:
            fail(
                disk.is_folder(path)
                and not flag
                and (RULES.rm_folder == "fails" or disk.os.listdir(path))
            )
            fail(here.startswith(f"{path}/") and RULES.rm_own == "fails")
            fail(disk.is_locked(path) and RULES.locked_rm == "fails")
        entries = {inner: entry for path in paths for inner, entry in disk.entries(path).items()}
        if entries:
            self.removed.append((entries, list(filter(disk.is_locked, entries))))
        for path in paths:
            disk.remove(path)
            self.folder = "/" if here.startswith(f"{path}/") else self.folder

    def do_undo(self):
        fail(not self.removed)
        self.disk.restore(*self.removed.pop())
        if self.removed and RULES.undo_depth == "1":
            self.removed = []

    def destination(self, source, target):
        fail(not self.disk.path.lexists(source))
        target = (
            posixpath.join(target, posixpath.basename(source))
            if self.disk.path.isdir(target)
            else target
        )
        fail(not self.disk.path.isdir(posixpath.dirname(target)))
        if self.disk.path.exists(target):
            fail(RULES.overwrite == "fails")
            if RULES.overwrite == "backup":
                self.disk.os.rename(target, f"{target}~")
        return target

    def do_mv(self, source, target):
        source = self.at(source)
        fail(self.disk.is_locked(source) and RULES.locked_rm == "fails")
        self.disk.os.rename(source, self.destination(source, self.at(target)))

    def do_cp(self, source, target, flag=False):
        disk, source = self.disk, self.at(source)
        fail(disk.path.isdir(source) and not flag and RULES.cp_folder == "fails")
        entries = disk.entries(source) if disk.path.isdir(source) else {source: disk.read(source)}
        for path, entry in entries.items():
            if isinstance(entry, str) and RULES.cp_link == "file":
                entries[path] = disk.read(path)
        fail(
            self.room
            and disk.used() + sum(size(each or []) for each in entries.values()) > self.room
        )
        target = self.destination(source, self.at(target))
        locked = [target] if disk.is_locked(source) and RULES.locked_copy == "locked" else []
        disk.restore(
            {target + path[len(source) :]: entry for path, entry in entries.items()}, locked
        )

    def do_ln(self, target, name):
        name = self.at(name)
        target = self.at(target) if target[0] != "/" and RULES.link_target == "absolute" else target
        exists = self.disk.path.exists(posixpath.join(posixpath.dirname(name), target))
        fail(not exists and RULES.dangling == "fails")
        self.disk.os.symlink(target, name)

    def do_lock(self, path):
        self.disk.os.chmod(self.at(path), 0o444)

    def do_echo(self, *words):
        return [" ".join(words)]

    def do_set(self, name, value):
        self.variables[name] = value

    def do_cat(self, *paths):
        lines = []
        for number, path in enumerate(paths):
            lines += (
                {"named": [f"== {path} =="], "gap": [""] * bool(number)}.get(RULES.cat, [])
                if paths[1:]
                else []
            )
            lines += self.disk.read(self.at(path))
        return lines

    def do_find(self, path):
        top = self.at(path)
        fail(not self.disk.path.isdir(top))
        found = list(self.disk.beneath(top))[RULES.find != "start" :]
        return [
            path + each[len(top) :]
            for each in found
            if RULES.find != "files" or not self.disk.is_folder(each)
        ]

    def do_du(self, path):
        sizes = [
            size(entry)
            for entry in self.disk.entries(self.at(path)).values()
            if isinstance(entry, list)
        ]
        total = sum(each + -each % int(RULES.block) for each in sizes)
        return [f"{total} {path}" if RULES.du == "path" else str(total)]

    def do_grep(self, text):
        lines = [
            line
            for line in self.piped
            if text in line or (RULES.grep_case == "any" and text.lower() in line.lower())
        ]
        fail(not lines and RULES.grep_none == "fails")
        return lines

    def do_sort(self):
        keys = {
            "folded": str.lower,
            "numbers": lambda line: (0, int(line)) if line.isdigit() else (1, line),
        }
        return sorted(self.piped, key=keys.get(RULES.sort))

    def do_uniq(self):
        lines = self.piped
        return [
            line
            for n, line in enumerate(lines)
            if line not in lines[max(n - 1, 0) if RULES.uniq == "adjacent" else 0 : n]
        ]

    def do_head(self, count=None):
        return self.piped[: int(count or RULES.head)]

    def do_wc(self):
        lines, words = len(self.piped), len(" ".join(self.piped).split())
        return [
            {"all": f"{lines} {words} {size(self.piped)}", "lines": str(lines)}.get(
                RULES.wc, f"{lines} lines, {words} words"
            )
        ]


ADDRESS = r"\d+|\$|/[^/]*/"
EDIT = re.compile(
    rf" *(?:({ADDRESS})(?:,({ADDRESS}))?)?(!?)(?:([dpq])|([sy])/([^/]+)/([^/]*)/(g?)) *"
)


def require(condition, reason):
    if not condition:
        raise ValueError(reason)


class Edit:
    """One command of the stream editor."""

    def __init__(self, text):
        found = EDIT.fullmatch(text)
        require(found, "a bad command")
        self.first, self.last, self.turned, plain, kind, self.old, self.new, self.every = (
            found.groups()
        )
        self.kind, self.is_inside = plain or kind, False
        require(kind != "y" or len(self.old) == len(self.new), "a bad command")

    def applies(self, line, number, count):
        def meets(address):
            if address[0] != "/":
                return number == (count if address == "$" else int(address))
            fold = str if RULES.address_case == "matters" else str.lower
            return fold(address[1:-1]) in fold(line)

        if self.is_inside:
            self.is_inside = not meets(self.last)
            holds = self.is_inside or RULES.range_end == "includes"
        else:
            holds = not self.first or meets(self.first)
            self.is_inside = bool(holds and self.last)
        return holds != bool(self.turned)

    def changed(self, line):
        if self.kind == "y":
            return line.translate(str.maketrans(self.old, self.new))
        cut = line.split if self.every or RULES.substituted == "first" else line.rsplit
        return self.new.replace("&", self.old).join(cut(self.old, -1 if self.every else 1))


def edited(commands, lines):
    for number, line in enumerate(lines, 1):
        for command in commands:
            if not command.applies(line, number, len(lines)):
                continue
            if command.kind == "d":
                break
            if command.kind == "p" or (command.kind == "q" and RULES.quit_line == "printed"):
                yield line
            if command.kind == "q":
                return
            line = line if command.kind == "p" else command.changed(line)
        else:
            yield line


def picked(items, fields):
    places = []
    for item in items:
        first, dash, last = item.partition("-")
        places += range(
            int(first or 1) - 1, min(int(last or len(fields)) if dash else int(first), len(fields))
        )
    return [fields[at] for at in (sorted(set(places)) if RULES.field_order == "line" else places)]


class Sum:
    def __init__(self, text, variables):
        self.tokens, self.variables = [*re.findall(r"\w+|\S", text), ""], variables
        self.value = self.terms()
        require(self.tokens == [""], "a bad sum")

    def skip(self, *signs):
        return self.tokens[0] in signs and self.tokens.pop(0)

    def terms(self):
        value = self.factors()
        while sign := self.skip("+", "-"):
            value += self.factors() if sign == "+" else -self.factors()
        return value

    def factors(self):
        value = self.power()
        while sign := self.skip("*", "/", "%"):
            other = self.power()
            if sign == "*":
                value *= other
            else:
                quotient = value // other if RULES.quotient == "down" else int(value / other)
                value = quotient if sign == "/" else value - quotient * other
        return value

    def power(self):
        if self.skip("-"):
            return -self.power()
        base = self.simple()
        return base ** self.power() if self.skip("^") else base

    def simple(self):
        if self.skip("("):
            value = self.terms()
            require(self.skip(")"), "a bad sum")
            return value
        word = self.tokens.pop(0)
        if not word.isalpha():
            return int(word)
        require(word in self.variables or RULES.no_variable == "zero", "no value")
        return self.variables.get(word, 0)


def branches(tree, folder, before=""):
    paths = sorted(
        path for path in tree if path != "/" and path.rpartition("/")[0] == folder.rstrip("/")
    )
    for path in paths:
        marks = ("+-- ", "    ") if path == paths[-1] else ("|-- ", "|   ")
        own, below = marks if RULES.branches == "lines" else ("  ", "  ")
        yield (
            before
            + own
            + path.rpartition("/")[2]
            + (f" -> {tree[path]}" if isinstance(tree[path], str) else "")
        )
        yield from branches(tree, path, before + below)


class Session:
    def __init__(self):
        self.shell = Shell()

    def run(self, line):
        if WORD.sub("", line).strip():
            raise ValueError("an unclosed quote")
        out, ok = [], True
        for sign, words in split(WORD.findall(line), [";", "&&"]):
            if not ok and sign == ";" and RULES.after_failure == "stop":
                break
            if ok or sign == ";":
                try:
                    out, ok = out + self.shell.pipeline(words), True
                except OSError:
                    ok = False
        return {"out": out, "ok": ok}

    def disk(self, bytes):
        self.shell.room = bytes

    def tree(self):
        return self.shell.disk.entries()

    def edit(self, script, lines):
        return list(edited(list(map(Edit, script.split(";"))), lines))

    def pick(self, list, separator, lines):
        items = list.split(",")
        require(all(re.fullmatch(r"[1-9]\d*(-\d*)?|-\d+", item) for item in items), "a bad list")
        kept = [line for line in lines if separator in line or RULES.no_separator != "dropped"]
        return [
            line
            if separator not in line and RULES.no_separator == "whole"
            else separator.join(picked(items, line.split(separator)))
            for line in kept
        ]

    def calculate(self, lines):
        variables, printed = {}, []
        for line in lines:
            name, _, text = line.rpartition("=")
            try:
                value = Sum(text, variables).value
            except (ValueError, ZeroDivisionError):
                printed.append("error")
                continue
            variables[name.strip()] = value
            printed += [] if name else [str(value)]
        return printed

    def picture(self, path):
        lines = list(branches(self.tree(), path))
        return [path, *lines, *([f"{len(lines)} items"] if RULES.picture_end == "count" else [])]
