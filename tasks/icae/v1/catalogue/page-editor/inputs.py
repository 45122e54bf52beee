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
