import pytest

from teamgym.envs import swecraft_v0
from teamgym.policy import call


class Game:
    """In the smallest world, dev_0 owns cssselect, dev_1 tinycss2, dev_2 webencodings."""

    def __init__(self, env):
        self.env = env
        self.seen, self.infos = env.reset(seed=0)
        self.returned = 0.0
        self.transcript = list(self.seen.values())

    def step(self, **actions):
        self.seen, rewards, self.terminated, _, self.infos = self.env.step(actions)
        self.reward = rewards["dev_0"]
        self.returned += self.reward
        self.transcript += self.seen.values()

    def do(self, agent, name, /, **arguments):
        self.step(**{agent: call(name, **arguments)})
        return self.infos[agent]["results"][0]

    def must(self, agent, name, /, **arguments):
        result = self.do(agent, name, **arguments)
        assert result["ok"], result["text"]
        return result["text"]

    def append(self, agent, path, text):
        self.must(agent, "bash", command=f"cat >> {path} <<'END'\n\n{text}\nEND")

    def release(self, agent, repo):
        self.must(agent, "publish", message="Change", repo=repo)
        self.must(agent, "release", repo=repo)

    def events(self, agent, kind):
        return [event for event in self.infos[agent]["events"] if event["type"] == kind]

    def tools(self, agent):
        return {tool["function"]["name"] for tool in self.env.tools(agent)}

    def statuses(self):
        return [info["status"] for info in self.infos.values()]


@pytest.fixture
def start():
    envs = []

    def start(task="stylesheets", version=swecraft_v0, **options):
        envs.append(version.parallel_env(task, **options))
        return Game(envs[-1])

    yield start
    for env in envs:
        env.close()
