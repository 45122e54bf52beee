NAMES = ["ada o'neil", "MARY-JANE smith", "jean-luc McCoy", "d'arcy de LUCA", "bo"]
WORDS = ["pear", "Apple", "fig", "apple", "Plum", "Fig", "kiwi"]
NOTES = ['Tom & "Jerry"', "<b>it's new</b>", "5 > 3 & 'so' on", 'say "hi" <now>']
PROSE = "Your parcel left our warehouse this morning and arrives soon"

# Each part of the language, as a few templates. Their data is made by `customer`.
PARTS = {
    "missing": [
        "Dear {{ nickname }}!",
        "{{ user.phone }}|{{ user.name }}",
        "{% if coupon %}yes{% else %}no{% endif %}{% for x in coupon %}x{% else %}.{% endfor %}",
        "{{ coupon.code|default('none given') }}",
        "[{{ user.address.city }}]",
    ],
    "values": [
        "{{ vip }}/{{ not vip }}",
        "Gift: {{ gift }}.",
        "{{ price * count }} for {{ count }}",
        "{{ points }} points, {{ points * 3 - count }} soon, ref {{ 'n' ~ points }}",
        "Tags: {{ tags }}.",
        "{{ [count, 7] }} {{ [] }}",
        "{{ sizes|sum / 4 }} {{ (count - 20)|abs }} {{ price }}",
    ],
    "escaping": [
        "<p>{{ note }}</p>",
        "{{ note|escape }} or {{ note|safe }}",
        "{{ note|upper|escape }}",
        "{% macro b(t) %}<b>{{ t }}</b>{% endmacro %}{{ b(note) }}",
    ],
    "arithmetic": [
        "{{ points / count }}",
        "{{ count / zero }}",
        "{{ count % zero }};{{ count // zero }}",
        "{{ debt // 4 }} r {{ debt % 4 }}",
        "{{ debt // -4 }} r {{ 7 % -4 }}",
        "{{ code + count }}",
        "{{ count + user.name }}",
        "{{ user.name + '!' }} {{ (tags + ['x'])|length }} {{ 2 + count * (3 - 1) }}",
    ],
    "conditions": [
        "{% if zero %}a{% elif blank %}b{% elif empty %}c{% else %}d{% endif %}",
        "{{ 'on' if flag else 'off' }} {{ 'set' if not blank else 'unset' }}",
        "{{ gift or user.name }}",
        "{{ vip and code }}|{{ zero or 'nil' }}",
        "{% if plan == 'gold' %}gold{% else %}other{% endif %}",
        "{{ 'y' if 'FIG' in tags else 'n' }}{{ 'y' if 'OLD' not in plan else 'n' }}",
        "{{ 'big' if code > 20 else 'small' }}",
        "{{ 'same' if code == 42 else 'not' }} {{ 'lt' if 'apple' < plan else 'ge' }}",
    ],
    "loops": [
        "{% for t in tags %}{{ loop.index }}.{{ t }}{% if not loop.last %}, {% endif %}{% endfor %}",
        "{% for n in sizes if n > 4 %}{{ loop.index }}/{{ loop.length }}={{ n }} {% else %}-{% endfor %}.",
        "{% for k in stock %}{{ k }};{% endfor %}",
        "{% for c in code %}({{ c }}){% endfor %}",
        "{% set s = 1 %}{% for n in sizes %}{% set s = n + 1 %}{{ s }} {% endfor %}{{ s }}",
        "{% for t in tags %}{% for n in [1, 2] %}{{ loop.index }}{% endfor %}{{ t if loop.first else '-' }}{% endfor %}",
        "{{ tags[1] }} {{ stock['pens'] }}",
        "{{ sizes[-1] }}",
        "{{ tags[0]|default('?') }}{{ tags[9]|default('?') }}",
    ],
    "whitespace": [
        "Hi\n{% if count %}\nitems\n{% endif %}\nBye",
        "List:\n  {% for t in tags %}\n  - {{ t }}\n  {% endfor %}\nEnd\n",
        "{# note #}\nHello {{ plan }}\n",
        "a  {%- if count -%}\n b \n{%- endif %} c {{- plan -}} \n d \n\n",
    ],
    "macros": [
        "{% macro row(a, b, c='-') %}{{ a }}:{{ b }}:{{ c }}{% endmacro %}{{ row(plan) }}",
        "{% macro hi(who, mark='!') %}Hi {{ who|default('you') }}{{ mark }}{% endmacro %}{{ hi() }} {{ hi(plan, '?') }}",
        "{% macro one(a) %}{{ a }}{% endmacro %}{{ one(1, 2) }}",
    ],
    "filters": [
        "{{ user.name|title|safe }}",
        "{{ prose|truncate(20) }}",
        "{{ prose|truncate(27) }}|{{ prose|truncate(14) }}",
        "{{ tags|join }}",
        "{{ tags|sort|join('/') }}",
        "{{ tags|unique|join('+') }} {{ sizes|sort|join('<')|safe }}",
        "{{ empty|first|default('nothing') }} {{ tags|last }}",
        "{{ empty|last }}.",
        "{{ gift|default('a') }}{{ blank|default('b') }}{{ zero|default('c') }}",
        "{{ price|int }} {{ '-3.5'|int }} {{ code|int + 1 }}",
        "{{ plan|int }}",
        "{{ half|round }} {{ price|round(1) }}",
        "{{ '  Mixed Up '|trim|lower|replace('u', 'oo') }} {{ prose|length }} {{ sizes|join }}",
    ],
}
EVERY_PART = [source for sources in PARTS.values() for source in sources]


def customer(random, source):
    """Data for the names that `source` uses."""
    data = {
        "user": {"name": random.choice(NAMES)},
        "vip": random.choice([True, False]),
        "gift": None,
        "price": random.choice([2.5, 19.75, 4.25, 1250.5]),
        "half": random.choice([2.5, 3.5, -4.5, 0.75, 6.25]),
        "count": random.choice([2, 3, 4, 5]),
        "points": random.choice([120, 1500, 24000, 1234567]),
        "debt": random.choice([-7, -9, -14]),
        "zero": 0,
        "blank": "",
        "empty": [],
        "flag": random.choice(["0", "no", "", 0, "yes"]),
        "code": random.choice(["42", "17", "305"]),
        "plan": random.choice(["Gold", "gold", "GOLD", "Basic"]),
        "tags": random.sample(WORDS, random.randint(2, 5)),
        "sizes": random.sample(range(1, 13), 3),
        "stock": dict(random.sample([("pens", 4), ("ink", 9), ("Pads", 2)], 3)),
        "note": random.choice(NOTES),
        "prose": PROSE[: random.choice([15, 21, 24, 29, 60])].strip(),
    }
    return {name: value for name, value in data.items() if name in source}


def show(do, random, sources):
    for name, source in zip(["offer", "bill", "news"], sources, strict=False):
        name += random.choice([".txt", ".html", ".md"])
        do.define(name, source)
        do.render(name, customer(random, source))


@cases(1, "public")
def first_steps(do, random):
    do.define("Welcome.TXT", "Hello {{ name }}, from {{ shop }}.")
    do.share("shop", "Corner Books")
    do.render("welcome.txt", {"name": "Ada"})
    do.names()
    do.remove("Welcome.TXT")


@cases(2, "public")
def samples(do, random):
    show(do, random, random.sample(PARTS["loops"][:2] + PARTS["values"][:3], 1))


@cases(45, "native")
def one_part(do, random):
    show(do, random, random.sample(random.choice(list(PARTS.values())), 2))


@cases(115)
def several_parts(do, random):
    show(do, random, random.sample(EVERY_PART, 3))


@cases(8)
def truncating(do, random):
    do.define("a.txt", "{{ prose|truncate(20) }}")
    for length in random.sample([20, 21, 22, 23, 25, 29], 3):
        do.render("a.txt", {"prose": PROSE[:length]})


@cases(18, "native")
def layouts(do, random):
    kind = random.choice([".txt", ".html"])
    end = random.choice(["", "\n"])
    do.define(
        f"base{kind}",
        "[{% block head %}Shop{% endblock %}]\n{% block body %}{% endblock %}\n"
        "{% block foot %}Bye {{ note }}{% endblock %}." + end,
    )
    do.define(
        f"sale{kind}",
        f'{{% extends "base{kind}" %}}{{% block head %}}{{{{ super() }}}} sale{{% endblock %}}',
    )
    body = random.choice(PARTS["values"] + PARTS["filters"])
    extra = random.choice(["", "{% block side %}x{% endblock %}", "dropped"])
    parent = random.choice(["base", "sale", "sale", "gone"])
    do.define(
        f"mail{kind}",
        f'{{% extends "{parent}{kind}" %}}{{% block body %}}{body}{{% endblock %}}{extra}',
    )
    do.render(f"mail{kind}", customer(random, f"{body} note"))
    do.render(f"sale{kind}", {"note": "now"})


@cases(20)
def includes(do, random):
    do.share("shop", "Corner Books")
    line = "{{ shop }}:{{ plan|default('-') }}:{{ t|default('-') }}"
    do.define("line.txt", line + random.choice(["", "\n"]))
    source = random.choice(
        [
            '{% for t in tags %}{% include "line.txt" %};{% endfor %}',
            '{% set t = "own" %}<{% include "line.txt" %}>',
            'A{% include "footer.txt" %}B{% include "line.txt" %}C',
        ]
    )
    do.define("mail.txt", source)
    do.render("mail.txt", customer(random, "plan tags"))
    do.define("footer.txt", "{% set plan = 1 %}--")
    do.share("shop", "Page One")
    do.render("mail.txt", customer(random, "plan tags"))


@cases(10)
def shared_values(do, random):
    do.share("plan", "Shared")
    do.share("points", random.choice([5, 2500]))
    do.define("a.txt", "{{ plan }} {{ points }}")
    do.render("a.txt")
    do.render("a.txt", customer(random, random.choice(["plan", "points"])))


@cases(26)
def housekeeping(do, random):
    sources = {
        "top.txt": "Top",
        "body.txt": '{% include "top.txt" %} body',
        "all.txt": '{% include "body.txt" %}!',
        "misc.txt": "Misc",
    }
    for name in random.sample(list(sources), 4):
        do.define(name, sources[name])
    for step in random.sample(range(6), 2):
        if step == 0:
            do.define("misc.txt", "New")
            do.render("misc.txt")
        elif step == 1:
            do.remove(random.choice(["top.txt", "body.txt"]))
        elif step == 2:
            do.remove("other.txt")
        elif step == 3:
            do.define("Notice.txt", "Notice")
            do.render("notice.txt")
        elif step == 4:
            do.define("bad.txt", random.choice(["{% if a %}", "{{ a + }}", "{{ a|shout }}"]))
        else:
            do.remove("all.txt")
            do.render("all.txt")
    do.names()
