START = 0x400
BYTES = [0x00, 0x01, 0x0F, 0x40, 0x7F, 0x80, 0x81, 0xC3, 0xFF]


def source(*lines):
    return "\n".join([".org $0400", *lines])


@cases(1, "public")
def first_steps(do, random):
    do.assemble(source("start: LDA #$48 ; H", "STA $F001", "BRK"))
    do.labels()
    do.listing(START, 2)
    do.run(START)
    do.printed()
    do.registers()
    do.assemble("JMP Start")


@cases(1, "public")
def monitor(do, random):
    do.poke(768, [65, 66, 67])
    do.peek(768, 770)
    do.copy(768, 769, 771)
    do.dump(768, 770)
    do.hunt(768, 770, [65])
    do.breakpoint(START)
    do.watch(32)
    do.keys("y")
    do.restart()
    do.step(0)


def some_byte(random):
    return f"#${random.choice(BYTES):02X}"


@cases(62, "native")
def sums(do, random):
    def step():
        value = some_byte(random)
        return random.choice(
            [
                *(
                    [f"{word} {value}"]
                    for word in ("ADC", "ADC", "SBC", "SBC", "CMP", "AND", "ORA", "EOR")
                ),
                *([f"{word} A"] for word in ("ASL", "LSR", "LSR", "ROL", "ROR")),
                ["STA $20", random.choice(["INC $20", "DEC $20", "ROR $20", "ASL $20"]), "LDA $20"],
                [f"LDX {random.choice(['#$00', '#$FF'])}", random.choice(["INX", "DEX"]), "TXA"],
                [f"LDY {value}", random.choice(["DEY", "INY", f"CPY {value}"])],
                ["TAX", f"LDY {value}", random.choice(["TXA", "TAY", "TYA", f"CPX {value}"])],
                ["PHA", f"LDA {value}", "PLA"],
            ]
        )

    lines = [f"LDA {some_byte(random)}", random.choice(["SEC", "CLC"]), *step(), *step()]
    do.assemble(source(*lines, "BRK"))
    do.run(START)
    do.registers()


@cases(14)
def branches(do, random):
    test = random.choice(["CMP", "CMP", "SBC", "ADC"])
    branch = random.choice(["BCC", "BCS", "BCC", "BEQ", "BMI", "BPL", "BVS", "BVC"])
    do.assemble(
        source(
            "LDA #$40",
            f"{test} #${random.choice([0x3F, 0x40, 0x41]):02X}",
            f"{branch} @+4",
            "LDX #$01",
            "BRK",
        )
    )
    do.run(START)


@cases(18)
def addressing(do, random):
    do.poke(0x01, [11])
    do.poke(0x101, [22])
    do.poke(0x300, [5, 33])
    do.poke(0x3FF, [0x10])
    do.poke(0x30, [0x00, 0x03])
    do.poke(0x510, [0])
    do.poke(0xA210, [0])
    lines = random.sample(
        [["LDA $FF,X"], ["LDA $02FF,Y"], ["LDA $02FF,X"], ["LDA ($30),Y"], ["LDA $0777"]], 2
    )
    end = random.choice(["BRK", "JMP ($03FF)"])
    do.poke(0x201, [44])
    do.assemble(source("LDX #$02", "LDY #$02", *lines[0], "STA $20", *lines[1], "STA $21", end))
    do.run(START)
    do.peek(0x20, 0x22)


@cases(30)
def subroutines(do, random):
    ending = random.choice(["BRK", "RTS", "PLA", ".byte $02, $00", ".byte $FF, $E8, $00"])
    inner = random.choice([["RTS"], ["RTS"], ["PLA", "TAX", "PLA", "BRK"], ["PHA", "BRK"]])
    do.assemble(source(f"LDA {some_byte(random)}", "JSR $0410", ending, ".org $0410", *inner))
    do.run(START)
    for top in (0x1FF, 0x17F, 0x13F) if "PHA" in inner else ():
        do.peek(top - 3, top)


@cases(18, "native")
def ports(do, random):
    do.keys(random.choice(["Hi", "a\r", "y"]))
    target = random.choice(["$9000", "$D000", "$E800", "$20"])
    do.assemble(
        source(
            "LDX #$03",
            "LDA $F004",
            "AND #$7F",
            "STA $F001",
            "DEX",
            "BNE $0402",
            f"STA {target}",
            "BRK",
        )
    )
    do.run(START)
    do.printed()
    if random.random() < 0.5:
        do.restart()
        do.peek(0x20, 0x21)
        do.printed()


@cases(24)
def debugging(do, random):
    do.poke(0x20, [1])
    do.assemble(source("LDA $20", "STA $20", "NOP", "INC $20", "JMP $0400"))
    for _ in range(random.choice([0, 1, 1, 2])):
        do.breakpoint(random.choice([0x404, 0x404, 0x400]))
    if random.random() < 0.5:
        do.watch(0x20)
    do.run(START)
    if random.random() < 0.3:
        do.restart()
        do.run(START)
    else:
        do.step(random.choice([1, 2]))
        do.run()


@cases(50, "native")
def assembling(do, random):
    lines = [
        *(
            "lda #10",
            "LDX #017",
            "LDY #%101",
            "LDA #'a'+1",
            ".byte 2+3*4, 7",
            "LDA #$1FF",
            ".byte 0-2",
        ),
        *(
            "LDA $0010",
            "STA count",
            "inc count,x",
            "LDA later",
            ".word $1234, count",
            '.text "Hi; you"',
        ),
        *(
            "LDA #<$1234+1",
            "LDX #>$1234",
            ".fill 3, $EA",
            "BNE @+$90",
            "BEQ @-2",
            "LDA Count",
            "STA #1",
        ),
    ]
    do.assemble(source("count = $10", *random.sample(lines, 2), "later = $30"))
    do.assemble(source(*random.sample(lines[:8], 2)))


@cases(14)
def programs_in_parts(do, random):
    do.assemble(f"Top: NOP\n.fill {random.randint(1, 5)}, 0\nnext: RTS")
    do.assemble(random.choice(["next: JMP next", "more: JSR next", "a1: NOP\na1: NOP"]))
    do.labels()


@cases(20)
def listings(do, random):
    lines = [
        "LDA #$1F",
        "STA $1F",
        "LDA ($1F),Y",
        "ROL A",
        "BNE $0400",
        "JSR $0400",
        "JMP ($0ABC)",
        "LDX $0400,Y",
        "DEY",
        ".byte $FF",
    ]
    do.assemble(
        source(
            random.choice(["top:", "cell = $1F", "top:\ncell = $1F", ""]), *random.sample(lines, 4)
        )
    )
    do.listing(START, 4)


@cases(20, "native")
def memory(do, random):
    do.poke(0x3A0, [*random.choice([b"ABABAB", b"aaaaXy", b"\x00\xc3AAA~"]), 9, 10, 11, 12, 13, 14])
    if random.random() < 0.5:
        do.copy(0x3A0, 0x3A3, random.choice([0x3A1, 0x3A2]))
    do.hunt(0x3A0, 0x3A6, random.choice([[65, 66, 65], [97, 97], [65, 65]]))
    do.dump(0x3A0, random.choice([0x3A5, 0x3AA]))


MACROS = """.macro put value, place ; store a byte
  LDA #\\value
  STA \\place
.endm
.macro pause count
wait\\@: DEX
.if \\count < 2
  NOP
.else
  BNE wait\\@
.endif
.endm
.macro both value
  put \\value, $10
  pause 3
.endm
.macro all
  both 7
.endm
.macro more
  all
  RTS
.endm
.macro top
  more
.endm"""
MACRO_USES = [
    *("put 1, $20", "put 5", "pause 1\npause 2", "both 9", "all", "more", "top", "put 1, 2, 3"),
    ".define SIZE 3\n.repeat SIZE\n.byte \\#, SIZE\n.endr",
    ".define PORT $F001\n.define PORT $F004\nLDA PORT ; PORTS",
    ".define DEBUG 1\n.ifdef DEBUG\n.ifdef QUIET\nNOP\n.else\nBRK\n.endif\n.endif",
    ".macro put a, b\nNOP\n.endm\nput 1, 2",
    ".repeat 2\nNOP",
]


def tape(mark, kind, address, data):
    values = [len(data), address >> 8, address & 255, *data]
    check = [-sum(values), sum(values), 255 - sum(values)][kind] & 255
    return mark + bytes([*values, check]).hex().upper()


@cases(1, "public")
def tools(do, random):
    do.expand(".define TWO 2\nLDA #TWO")
    do.poke(16, [1, 2, 3])
    do.punch(16, 18)
    do.feed([tape(":", 0, 32, [7])])
    do.uses("top: NOP\nJMP top")


@cases(30, "native")
def macros(do, random):
    for use in random.sample(MACRO_USES, 2):
        do.expand(use if use.startswith((".define", ".repeat")) else f"{MACROS}\n{use}")


@cases(10)
def punching(do, random):
    first = random.choice([0x20, 0x1FC])
    do.poke(first, [random.randrange(256) for _ in range(12)])
    do.punch(first, first + random.randint(3, 11))


@cases(16)
def feeding(do, random):
    do.poke(64, [9] * 8)
    mark, kind = random.choice(":;"), random.randrange(3)
    kinds = [kind, random.choice([kind, kind, (kind + 1) % 3]), kind]
    do.feed([tape(mark, each, 64 + 2 * at, [at + 1, 200]) for at, each in enumerate(kinds)])
    do.peek(64, 70)


@cases(8)
def cross_references(do, random):
    lines = [
        "size = 3",
        "loop: DEX",
        "BNE loop ; to done",
        "",
        "done: LDA table+size",
        "table: .byte size, size",
        "JMP loop",
    ]
    for _ in range(2):
        do.uses("\n".join(random.sample(lines, 6)))
