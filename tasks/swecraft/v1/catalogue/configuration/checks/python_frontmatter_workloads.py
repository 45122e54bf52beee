"""A static site reading and writing posts with TOML front matter."""

import frontmatter
import inputs
from frontmatter.default_handlers import TOMLHandler


def workload_read_posts(rng):
    posts = [
        f'+++\ntitle = "{inputs.sentence(rng, 4)}"\ndate = {inputs.moment(rng).isoformat()}\n'
        f'tags = ["{inputs.word(rng)}", "{inputs.word(rng)}"]\n+++\n{inputs.sentence(rng)}'
        for _ in range(15)
    ]
    return [frontmatter.loads(post).to_dict() for post in posts]


def workload_edit_posts(rng):
    posts = [frontmatter.Post("Text", TOMLHandler(), **inputs.record(rng)) for _ in range(8)]
    return [frontmatter.loads(frontmatter.dumps(post)).to_dict() for post in posts]
