PIECES = [
    *(
        "<ul><li>one<li>two</ul>",
        "<div><p>first<p>second</div>",
        "<p>stray</span> end</p>",
        "<div><em>open</div>",
    ),
    *(
        "<p class=a title=\"x\" class='b' id=n>twice</p>",
        "<ol> <li>a   b</li> </ol>",
        "<p>a<!-- note -->b</p>",
    ),
    *(
        "<P><B>bold</B> <i>slant</i></P>",
        '<img src="a.png" alt="A &quot;cat&quot;"><br>',
        "<input name=ok checked>",
    ),
    "<p>caf&#233;&nbsp;&amp; 1 &lt; 2</p>",
]
PAGE = (
    '<nav><p class="note">Menu</p></nav><div id="main"><h2>Title</h2><p class="Note top">One <em>Red</em> hat</p>'
    '<ul><li>red</li><li class="fixed">green</li><li data-keep="1">blue</li></ul><p><img alt="Cap"> </p><section><u></u></section></div>'
)


@cases(1, "public")
def first_steps(do, random):
    do.load('<p id="a"><B>Hi</B> <a href="/x">there</a></p><table><tr><td>1</td></tr></table>')
    do.find("a")
    do.text("a")
    do.links("https://old.example/docs/")
    do.table("table")
    do.set_attribute("a", "href", "/y")
    do.add_class("a", "out")
    do.set_text("a", "here")
    do.insert("p", "<hr>", "after")
    do.wrap("a", "u")
    do.unwrap("u")
    do.remove("hr")
    do.clean()
    do.html()


@cases(110, "native")
def reading(do, random):
    do.load("".join(random.sample(PIECES, 2)))
    do.html()


@cases(60, "native")
def selecting(do, random):
    do.load(PAGE)
    selectors = [
        *(
            ".note",
            "p.Note",
            "li:nth-child(1)",
            "#main > :nth-child(2)",
            'li:contains("Red")',
            'p:contains("red")',
            "h2 + p",
            "h2 ~ p",
        ),
        *(
            "li:not(.fixed)",
            "ul > li:last-child, h2",
            "[class^=fi], [id$=ain] > ul",
            '[alt*="a"]',
            "u:empty",
            "div p:first-child",
            "p >",
        ),
    ]
    for selector in random.sample(selectors, 2):
        random.choice([do.text, do.text, do.find])(selector)


@cases(110)
def editing(do, random):
    do.load(PAGE)
    selector = random.choice(["p", "li", "li", "h2", "u", "p.top", "table"])
    edits = [
        (do.set_attribute, random.choice(["id", "align", "class"]), random.choice(["x", None])),
        (do.add_class, random.choice(["old", "top"])),
        (do.set_text, random.choice(["a <u>b</u>", "new"])),
        (do.insert, "<u>+</u>", *random.choice([[], [], ["before"], ["start"]])),
        (do.remove,),
        (do.wrap, "div"),
        (do.unwrap,),
    ]
    edit, *arguments = random.choice(edits)
    edit(selector, *arguments)
    do.html()


@cases(14)
def cleaning(do, random):
    parts = [
        "<font>a</font>",
        '<span style="x">b</span>',
        "<center>c</center>",
        "<script>d</script>",
        '<p class="e" onclick="f">g</p>',
    ]
    do.load("".join(random.sample(parts, 3)))
    do.clean()
    do.html()


@cases(24, "native")
def pulling_out(do, random):
    addresses = random.choices(
        ["/b", "a.html#top", "a.html", "../up", "https://other.example/"], k=4
    )
    cell = random.choice(["<td colspan=2>Sum</td>", "<td>a</td><td>b</td>"])
    do.load(
        "".join(f'<a href="{each}">x</a>' for each in addresses)
        + f"<table><tr><th>A</th><th>B</th></tr><tr>{cell}</tr></table>"
    )
    do.links("https://old.example/docs/in/") if random.random() < 0.6 else do.table("table")


PROSE = [
    *(
        "<h1>Our shop</h1>",
        "<h2>Open <i>late</i></h2>",
        "<h3>Notes</h3>",
        "<p>Take <strong>care</strong>: 2*3 is <code>six</code></p>",
    ),
    '<p>See <a href="/map">the <em>map</em></a>,<img src="m.png" alt="a map"></p>',
    "<ul><li>hats</li><li>coats<ol><li>long</li><li><b>warm</b></li></ol></li></ul>",
    "<div><blockquote><p>Good  value</p><p>said <span>my_aunt</span></p></blockquote></div>",
]
STYLED = '<div id="top"><p class="note" style="color: red; top: 0">a</p><p>b</p></div>'
SHEET = [
    *(
        "p { color: blue; margin: 1px }",
        ".note { color: green }",
        "#top p { margin: 2px; }",
        "div > p:first-child, div { width: 5em }",
    ),
    *("/* loud */ p { color: black !important }", "p { margin: 3px }"),
]
FIELDS = [
    *(
        '<input name="who" value="Ann">',
        '<input name="age" disabled>',
        '<input type="checkbox" name="news" checked>',
    ),
    '<input type="radio" name="size" value="s"><input type="radio" name="size" value="m" checked>',
    '<select name="town"><option value="1">Rye</option><option>Deal</option></select>',
    '<select name="day"><option>Mon</option><option selected>Tue</option></select>',
    '<textarea name="note">Hello</textarea><input type="submit" name="go"><input value="x">',
]
AUDITED = [
    '<h2 id="a">A</h2>',
    "<h4>B</h4>",
    "<h1>C</h1>",
    '<img src="x" id="a">',
    '<img src="y" alt="">',
    '<a href="/">here</a>',
    '<a href="/" id="a"></a>',
]


@cases(1, "public")
def new_site(do, random):
    do.load("<p>Hello</p>")
    do.markdown()
    do.restyle("p { color: red }")
    do.audit()
    do.load('<form><input name="who" value="Ann"></form>')
    do.fields("form")


@cases(20, "native")
def to_markdown(do, random):
    do.load("".join(random.sample(PROSE, 3)))
    do.markdown()


@cases(20)
def restyling(do, random):
    do.load(STYLED)
    do.restyle(
        " ".join(random.sample(SHEET, 3)) + random.choice([*[""] * 8, " p { color }", " p {"])
    )
    do.html()


@cases(14)
def forms(do, random):
    do.load(f"<form>{''.join(random.sample(FIELDS, 3))}</form>")
    do.fields("form")


@cases(12)
def audits(do, random):
    do.load("".join(random.sample(AUDITED, 4)))
    do.audit()
