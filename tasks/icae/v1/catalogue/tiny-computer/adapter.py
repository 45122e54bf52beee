import functools
import math
import re

from py65.assembler import Assembler
from py65.devices.mpu6502 import MPU
from py65.disassembler import Disassembler
from py65.utils.addressing import AddressParser

PRINTER, KEYBOARD = 0xF001, 0xF004
MNEMONICS = """LDA STA ADC SBC CMP AND ORA EOR LDX STX CPX LDY STY CPY INC DEC ASL LSR ROL ROR JMP JSR
BEQ BNE BCC BCS BMI BPL BVC BVS INX INY DEX DEY TAX TXA TAY TYA PHA PLA CLC SEC RTS NOP BRK""".split()  # noqa: SIM905
OPCODES = {
    form: code
    for code, form in enumerate(MPU.disassemble)
    if form[0] in MNEMONICS and form[1] not in ("inx", "zpy")
}
FORMS = [
    (r"", "imp", "imp"),
    (r"[Aa]", "acc", "acc"),
    (r"#(.+)", "imm", "imm"),
    (r"\((.+)\),[Yy]", "iny", "iny"),
    (r"\((.+)\)", "ind", "ind"),
    (r"(.+),[Xx]", "zpx", "abx"),
    (r"(.+),[Yy]", "aby", "aby"),
    (r"(.+)", "zpg", "abs"),
]
SIZES = {"imp": 1, "acc": 1, "imm": 2, "iny": 2, "zpx": 2, "zpg": 2, "rel": 2}
LINE = re.compile(r'\s*(?:(\w+):)?\s*((?:"[^"]*"|\'.\'|[^;])*?)\s*(?:;.*)?')
encoder = functools.cache(lambda: Assembler(MPU()))


class Stop(Exception):
    pass


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


def named(label):
    return {"kept": label, "upper": label.upper(), "lower": label.lower()}[RULES.label_case]


def byte(value):
    if not 0 <= value <= 255:
        refuse({"error": True, "negative": not -128 <= value < 0}.get(RULES.overflow), "no byte")
    return value & 255


class Program:
    """One source, assembled in two passes."""

    def __init__(self, source, labels, address):
        self.labels, self.address, self.own, self.lines = dict(labels), address, set(), []
        for line in source.split("\n"):
            self.read(*LINE.fullmatch(line).groups())
        self.end, self.pieces = self.address, []
        for address, encode in self.lines:
            self.address = address
            self.pieces.append((self.address, encode()))

    def term(self, text):
        if text[0] == "'":
            return ord(text[1])
        if text == "@":
            return self.address
        if text[0].isdigit():
            radix = (
                {"hex": 16, "octal": 8 if text[0] == "0" else 10}.get(RULES.radix, 10)
                if text[1:]
                else 10
            )
            return AddressParser(radix=radix).number(text)
        return AddressParser().number(text) if text[0] in "$%" else self.labels[named(text)]

    def value(self, text):
        text = text.strip()
        if text[0] in "<>":
            return self.value(text[1:]) >> (8 if text[0] == ">" else 0) & 255
        first, *rest = re.findall(r"'.'|[-+*]|[^-+*\s]+", text)
        products = [[self.term(first)]]
        for sign, word in zip(rest[::2], rest[1::2], strict=True):
            if sign != "*":
                products.append([-1 if sign == "-" else 1, self.term(word)])
            elif RULES.precedence == "usual":
                products[-1].append(self.term(word))
            else:
                products = [[sum(map(math.prod, products)), self.term(word)]]
        return sum(map(math.prod, products))

    def define(self, label, value):
        label = named(label)
        refuse(label in self.own, "a label is defined twice")
        self.own.add(label)
        if label not in self.labels or RULES.redefine == "replaced":
            self.labels[label] = value
        else:
            refuse(RULES.redefine == "error", "a label is in use")

    def read(self, label, statement):
        if label:
            self.define(label, self.address)
        if constant := re.fullmatch(r"(\w+) *= *(.+)", statement):
            self.define(constant[1], self.value(constant[2]))
        elif statement:
            word, _, operand = statement.partition(" ")
            plan = self.directive if word[0] == "." else self.instruction
            size, encode = plan(word.upper(), operand.strip())
            self.lines.append((self.address, encode))
            self.address += size

    def directive(self, word, operand):
        items = operand.split(",")
        if word == ".ORG":
            self.address = self.value(operand)
            return 0, list
        if word == ".BYTE":
            return len(items), lambda: [byte(self.value(item)) for item in items]
        if word == ".WORD":
            order = "little" if RULES.word == "low" else "big"
            return 2 * len(items), lambda: [
                b for item in items for b in self.value(item).to_bytes(2, order)
            ]
        if word == ".FILL":
            return self.value(items[0]), lambda: [byte(self.value(items[1]))] * self.value(items[0])
        refuse(word != ".TEXT", "an unknown directive")
        codes = list(operand[1:-1].encode())
        codes = {"plain": codes, "zero": [*codes, 0], "counted": [len(codes), *codes]}[RULES.text]
        return len(codes), lambda: codes

    def is_short(self, text):
        labels = re.findall(r"(?<![$%\w'])[A-Za-z_]\w*", text)
        if any(named(label) not in self.labels for label in labels) or self.value(text) > 255:
            return False
        if labels:
            return RULES.short != "literal"
        return not re.fullmatch(r"\$\w{4}", text) or RULES.short != "digits"

    def instruction(self, word, operand):
        found, short, mode = next(
            (f, s, m) for form, s, m in FORMS if (f := re.fullmatch(form, operand))
        )
        if mode == "abs" and (word, "rel") in OPCODES:
            mode = "rel"
        elif short != mode and (word, short) in OPCODES and self.is_short(found[1]):
            mode = short
        refuse((word, mode) not in OPCODES, "an unknown instruction")
        return SIZES.get(mode, 3), lambda: self.encode(word, mode, found)

    def encode(self, word, mode, found):
        if mode in ("imp", "acc"):
            return encoder().assemble(f"{word} {found[0]}")
        value = self.value(found[1])
        if mode == "rel":
            refuse(not -128 <= value - self.address - 2 < 128 and RULES.far == "error", "too far")
            return encoder().assemble(f"{word} ${value:04x}", self.address)
        if mode == "imm":
            return encoder().assemble(f"{word} #${byte(value):02x}")
        return [OPCODES[word, mode], *value.to_bytes(SIZES.get(mode, 3) - 1, "little")]


class Memory:
    """The bytes as a program sees them. `cells` is how the monitor does."""

    def __init__(self):
        self.cells, self.waiting, self.paper, self.last_key = {}, [], "", 0
        self.read, self.written, self.changed = set(), set(), set()

    def raw(self, address):
        if address not in self.cells:
            return RULES.blank
        return self.cells[address]

    def __getitem__(self, address):
        self.read.add(address)
        if address != KEYBOARD:
            return self.raw(address)
        if self.waiting:
            self.last_key = self.waiting.pop(0)
            return self.last_key
        return {"zero": 0, "ones": 255, "last": self.last_key}[RULES.no_key]

    def __setitem__(self, address, value):
        if address == PRINTER:
            text = chr(value)
            self.paper += {"upper": text.upper(), "newline": text.replace("\r", "\n")}.get(
                RULES.printer, text
            )
        elif address >= 0x8000 and address >= int(RULES.rom[1:], 16):
            if RULES.rom_write == "fault":
                raise Stop("fault")
        else:
            self.written.add(address)
            if self.cells.get(address) != value:
                self.changed.add(address)
            self.cells[address] = value


class Processor(MPU):
    def set_carry(self, on):
        self.p = self.p & ~self.CARRY | bool(on)

    def opADC(self, address):
        if self.p & self.CARRY and RULES.addition == "plain":
            self.set_carry(False)
        super().opADC(address)

    def opSBC(self, address):
        carry = self.p & self.CARRY
        self.set_carry({"inverted": carry, "direct": not carry, "ignored": True}[RULES.borrow])
        super().opSBC(address)
        self.p ^= RULES.borrow == "direct"

    def opCMPR(self, address, register):
        super().opCMPR(address, register)
        carry, zero = self.p & self.CARRY, self.p & self.ZERO
        self.set_carry({"ge": carry, "lt": not carry, "gt": carry and not zero}[RULES.compare])

    def operand(self, address):
        return self.a if address is None else self.ByteAt(address())

    def opROL(self, address):
        if RULES.rotate == "own":
            self.set_carry(self.operand(address) & 128)
        super().opROL(address)

    def opROR(self, address):
        if RULES.rotate == "own":
            self.set_carry(self.operand(address) & 1)
        super().opROR(address)

    def opLSR(self, address):
        if self.operand(address) & 128 and RULES.shift == "sign":
            self.set_carry(True)
            super().opROR(address)
        else:
            super().opLSR(address)

    def counted(self, old, change):
        new = old + change
        if RULES.counting == "carry":
            self.set_carry(new != new & 255)
        new = old if RULES.counting == "stick" and new != new & 255 else new & 255
        self.FlagsNZ(new)
        return new

    def opINCR(self, address):
        self.memory[address()] = self.counted(self.operand(address), 1)

    def opDECR(self, address):
        self.memory[address()] = self.counted(self.operand(address), -1)

    def ZeroPageXAddr(self):
        address = self.x + self.ByteAt(self.pc)
        return (
            address if address > 255 and RULES.zero_wrap == "carries" else super().ZeroPageXAddr()
        )

    def within_page(self, address):
        page = self.WordAt(self.pc) & 0xFF00
        return (
            page | address & 255
            if address & 0xFF00 != page and RULES.page_wrap == "wraps"
            else address
        )

    def AbsoluteXAddr(self):
        return self.within_page(super().AbsoluteXAddr())

    def AbsoluteYAddr(self):
        return self.within_page(super().AbsoluteYAddr())

    def WrapAt(self, address):
        return (
            self.WordAt(address)
            if address & 255 == 255 and RULES.pointer == "next"
            else super().WrapAt(address)
        )

    def stPush(self, value):
        self.memory[256 + self.sp - (RULES.push == "before")] = value & 255
        self.sp -= 1

    def stPop(self):
        self.sp += 1
        return self.ByteAt(256 + self.sp - (RULES.push == "before"))

    def stPushWord(self, address):
        super().stPushWord(address + (RULES.returning == "next"))

    def stPopWord(self):
        return super().stPopWord() - (RULES.returning == "next")

    def advance(self):
        """Carry out one instruction, or raise `Stop`."""
        form = self.disassemble[self.memory.raw(self.pc)]
        word = form[0] if form in OPCODES else {"nop": "NOP", "halt": "BRK"}.get(RULES.illegal)
        if word in ("PLA", "RTS") and self.sp == RULES.stack_top:
            word = "BRK" if word == "RTS" and RULES.underflow == "halt" else None
        if word is None:
            raise Stop("fault")
        if word == "BRK":
            self.pc += int(RULES.halt_pc)
            raise Stop("halt")
        before = self.pc, self.p
        if word in ("NOP", "INX", "INY", "DEX", "DEY"):
            self.pc += 1
            if word != "NOP":
                name = word[2].lower()
                setattr(self, name, self.counted(getattr(self, name), 1 if word[0] == "I" else -1))
            return
        try:
            self.step()
        except Stop:
            self.pc, self.p = before
            raise
        if word[0] in "TP" and word in RULES.quiet:
            self.p = before[1]


class Names(AddressParser):
    jumps = False

    def label_for(self, address, default=None):
        label = super().label_for(address)
        return label if label and (self.jumps or RULES.named == "all") else default


def cased(text):
    return text if RULES.hex_case == "lower" else text.upper()


class MacroTool:
    ENDS = {".macro": ".endm", ".repeat": ".endr", ".if": ".endif", ".ifdef": ".endif"}  # noqa: RUF012

    def __init__(self):
        self.macros, self.words, self.calls, self.out = {}, {}, 0, []

    def read(self, lines, depth=0):
        lines = [line.strip() for line in lines if line.strip()]
        while lines:
            line = lines.pop(0)
            kept = re.match(r"(\.define \w+|\.ifdef \w+)?", line)[0]
            line = kept + re.sub(
                r"\w+", lambda word: self.words.get(word[0], word[0]), line[len(kept) :]
            )
            head, _, rest = line.partition(" ")
            refuse(head in (*self.ENDS.values(), ".else"), "an end with no start")
            if head in self.ENDS:
                self.block(head, rest, self.parts(lines, self.ENDS[head]), depth)
            elif head == ".define":
                self.define(self.words, *rest.split(" ", 1))
            elif head in self.macros:
                self.call(head, re.findall(r"[^, ]+", rest), depth)
            else:
                self.give(line, depth)

    def parts(self, lines, end):
        """Take a block's lines: those before any `.else` of its own, and those after."""
        found, level = [[]], 0
        while True:
            refuse(not lines, "a block with no end")
            line = lines.pop(0)
            if line == end and not level:
                return [*found, []]
            level += (self.ENDS.get(line.split()[0]) == end) - (line == end)
            if line == ".else" and end == ".endif" and not level:
                found.append([])
            else:
                found[-1].append(line)

    def block(self, head, rest, parts, depth):
        if head == ".macro":
            name, *names = re.findall(r"\w+", rest)
            self.define(self.macros, name, (names, parts[0]))
        elif head == ".repeat":
            for number in range(int(rest)):
                self.read(
                    [line.replace("\\#", str(number + RULES.first_pass)) for line in parts[0]],
                    depth,
                )
        elif head == ".ifdef":
            self.read(parts[rest not in self.words], depth)
        else:
            left, sign, right = rest.split()
            holds = int(left) == int(right) if sign == "=" else int(left) < int(right)
            self.read(parts[not holds], depth)

    def define(self, table, name, meaning):
        refuse(name in table and RULES.define_again == "error", "defined again")
        if name not in table or RULES.define_again == "replaces":
            table[name] = meaning

    def call(self, name, arguments, depth):
        names, lines = self.macros[name]
        if depth > 1 and depth >= RULES.macro_depth:
            refuse(RULES.too_deep == "error", "too deep")
            return
        refuse(len(arguments) > len(names), "too many arguments")
        while len(arguments) < len(names):
            refuse(RULES.no_argument == "error", "too few arguments")
            arguments.append("0" if RULES.no_argument == "zero" else "")
        values = dict(zip(names, arguments, strict=True)) | {
            "@": str(self.calls + RULES.first_pass)
        }
        self.calls += 1
        if RULES.call_mark == "comment":
            self.out.append(f"; {name}")
        self.read(
            [re.sub(r"\\(\w+|@)", lambda found: values[found[1]], line) for line in lines],
            depth + 1,
        )

    def give(self, line, depth):
        self.out.append("  " * depth + line if depth and RULES.call_mark == "indent" else line)


def check_byte(values):
    return {"negated": -sum(values), "sum": sum(values), "inverted": 255 - sum(values)}[
        RULES.check_byte
    ] & 255


def tape_line(address, data):
    values = [len(data), address >> 8, address & 255, *data]
    return RULES.tape_mark + bytes([*values, check_byte(values)]).hex().upper()


class Session:
    def __init__(self):
        self.memory, self.names, self.end = Memory(), Names(), None
        self.breakpoints, self.watches = set(), set()

    @functools.cached_property
    def _cpu(self):
        cpu = Processor(self.memory, int(RULES.origin[1:], 16))
        cpu.sp = RULES.stack_top
        return cpu

    def assemble(self, source):
        continues = self.end is not None and RULES.continuing == "after"
        program = Program(
            source, self.names.labels, self.end if continues else int(RULES.origin[1:], 16)
        )
        self.names.labels, self.end = program.labels, program.end
        for address, values in program.pieces:
            self.poke(address, values)
        return [value for _, values in program.pieces for value in values]

    def labels(self):
        return self.names.labels

    def listing(self, address, count):
        reader = Disassembler(MPU(self.memory), self.names)
        lines = []
        for _ in range(count):
            form = MPU.disassemble[self.memory.raw(address)]
            self.names.jumps = form[1] == "rel" or form in (("JMP", "abs"), ("JSR", "abs"))
            size, text = reader.instruction_at(address) if form in OPCODES else (1, "???")
            text = re.sub(r"\$\w+", lambda number: cased(number[0]), text)
            if RULES.layout == "plain":
                lines.append(f"{cased(f'{address:04x}')}: {text}")
            else:
                codes = bytes(map(self.memory.raw, range(address, address + size))).hex(" ")
                lines.append(cased(f"{address:04x}  {codes:<8}  ") + text)
            address += size
        return lines

    def poke(self, address, values):
        self.memory.cells.update(enumerate(values, address))

    def peek(self, first, last):
        return [
            self.memory.raw(address) for address in range(first, last + (RULES.ends == "includes"))
        ]

    def dump(self, first, last):
        values, lines = self.peek(first, last), []
        for offset in range(0, len(values), RULES.width):
            row = values[offset : offset + RULES.width]
            lines.append(cased(f"{first + offset:04x}: {bytes(row).hex(' ')}"))
            if RULES.gutter == "ascii":
                lines[-1] += "  " + "".join(chr(b) if 32 <= b <= 126 else "." for b in row)
        return lines

    def copy(self, first, last, to):
        for offset, value in enumerate(self.peek(first, last)):
            self.poke(
                to + offset,
                [value if RULES.copying == "whole" else self.memory.raw(first + offset)],
            )

    def hunt(self, first, last, values):
        data, found = self.peek(first, last), []
        for offset in range(len(data)):
            overlaps = (
                found and first + offset < found[-1] + len(values) and RULES.hunting == "apart"
            )
            if data[offset : offset + len(values)] == values and not overlaps:
                found.append(first + offset)
        return found

    def registers(self):
        cpu, flags = self._cpu, ""
        for letter, bit in zip(
            "NVZC", (cpu.NEGATIVE, cpu.OVERFLOW, cpu.ZERO, cpu.CARRY), strict=True
        ):
            flags += {"bits": "01", "dots": f".{letter}", "case": letter.lower() + letter}[
                RULES.flags
            ][bool(cpu.p & bit)]
        return {name: getattr(cpu, name) for name in ("a", "x", "y", "sp", "pc")} | {"flags": flags}

    def step(self, count=1):
        try:
            for _ in range(count):
                self._cpu.advance()
        except Stop:
            pass
        return self._cpu.pc

    def run(self, address=None):
        cpu, steps, reason = self._cpu, 0, None
        cpu.pc = cpu.pc if address is None else address
        try:
            while not reason:
                for touched in (self.memory.read, self.memory.written, self.memory.changed):
                    touched.clear()
                cpu.advance()
                steps += 1
                reason = self._reason(steps)
        except Stop as stop:
            reason = str(stop)
            steps += reason == "halt" and RULES.halt_step == "counts"
        return {"reason": reason, "pc": cpu.pc, "steps": steps}

    def breakpoint(self, address):
        if address in self.breakpoints and RULES.set_again != "nothing":
            refuse(RULES.set_again == "error", "it is set already")
            self.breakpoints.remove(address)
        else:
            self.breakpoints.add(address)
        return sorted(self.breakpoints)

    def watch(self, address):
        self.watches.add(address)

    def keys(self, text):
        self.memory.waiting += text.encode()

    def printed(self):
        text = self.memory.paper
        self.memory.paper = text if RULES.paper == "all" else ""
        return text

    def restart(self):
        vars(self).pop("_cpu", None)
        if RULES.restart == "clears":
            self.breakpoints, self.watches, self.memory.paper = set(), set(), ""
        if RULES.restart == "page":
            self.poke(0, [0] * 256)

    def expand(self, source):
        tool = MacroTool()
        tool.read([line.partition(";")[0] for line in source.split("\n")])
        return tool.out

    def punch(self, first, last):
        values, width = self.peek(first, last), RULES.tape_width
        lines = [
            tape_line(first + at, values[at : at + width]) for at in range(0, len(values), width)
        ]
        return [*lines, tape_line(0, [])] if RULES.tape_end == "empty" else lines

    def feed(self, lines):
        cells = []
        for line in lines:
            _, high, low, *data, _ = bytes.fromhex(line[1:])
            if line == tape_line(high * 256 + low, data):
                cells += enumerate(data, high * 256 + low)
                continue
            refuse(RULES.bad_tape == "error", "a bad line")
            if RULES.bad_tape == "stops":
                break
        self.memory.cells.update(cells)
        return len(cells)

    def uses(self, source):
        defined, words = {}, {}
        for number, line in enumerate(source.split("\n"), RULES.first_line):
            label, rest = LINE.fullmatch(line).groups()
            first, _, operand = rest.partition(" ")
            for name in filter(None, [label, first if operand.startswith("=") else None]):
                defined[name] = number
            words[number] = re.findall(r"\w+", operand)
        rows = [
            [name, line, [number for number in words if name in words[number]]]
            for name, line in defined.items()
        ]
        return (
            rows
            if RULES.use_order == "line"
            else sorted(row for row in rows if row[2] or RULES.use_order == "name")
        )

    def _reason(self, steps):
        memory = self.memory
        if self.watches:
            kinds = {
                "write": memory.written,
                "change": memory.changed,
                "any": memory.written | memory.read,
            }
            if self.watches & kinds[RULES.touch]:
                return "watch"
        if self._cpu.pc in self.breakpoints:
            if RULES.after_break == "goes":
                self.breakpoints.remove(self._cpu.pc)
            return "break"
        return "limit" if steps >= 100 and steps >= RULES.limit else None
