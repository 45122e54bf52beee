import dataclasses
import pickle

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from examples import shell_v0
from teamgym import InfrastructureError, TaskError, call
from tests.playing import act, events, sh

LOOK = (
    "find . /tmp ~ /dev/shm -printf '%p %m %y %l\n' -type f -printf '%T@\n' | sort; "
    "git status --short; git log; git stash list; cat greet.sh new /tmp/note"
)


def test_a_fork_copies_everything_and_shares_nothing(make, sandbox_name):
    env = make(sandbox=sandbox_name, message_delay=3, message_budget=1)
    sh(env, "dev_0", "echo 1 > greet.sh; git commit -qam one; echo 2 > greet.sh; git stash -q")
    sh(
        env,
        "dev_0",
        "echo 3 > greet.sh; rm part.sh; echo 4 > new; echo 5 > /tmp/note; touch ~/a /dev/shm/b "
        "c.pyc; mkdir -m 500 empty; ln -s new link; mkfifo pipe",
    )
    act(env, "dev_0", "message", to="dev_1", text="late")
    with env.fork() as fork:
        assert sh(fork, "dev_0", LOOK) == sh(env, "dev_0", LOOK)
        assert not act(fork, "dev_0", "message", to="dev_1", text="over budget")["ok"]
        assert events(fork.step({}), "dev_1", "message")[0]["text"] == "late"
        sh(fork, "dev_0", "echo changed > new")
        act(fork, "dev_0", "publish", message="m")
    act(env, "dev_1", "sync")
    assert sh(env, "dev_0", "cat new") == "4\n" and sh(env, "dev_1", "ls") == "greet.sh\npart.sh\n"


def test_looking_at_locked_files_leaves_them_locked(env):
    sh(env, "dev_0", "mkdir -p a/b; echo 1 | tee a/b/c /tmp/d; chmod 0 a/b/c a/b a /tmp/d")
    look = "stat -c %a /tmp/d a; chmod 700 a; stat -c %a a/b; chmod 700 a/b; stat -c %a a/b/c"
    assert "a/b/c" in act(env, "dev_0", "publish", message="m")["text"]
    with env.fork() as fork, fork.fork() as second:
        for each in (env, fork, second):
            assert not act(each, "dev_0", "read_file", path="/tmp/d")["ok"]
            assert sh(each, "dev_0", look) == "0\n0\n0\n0\n"
    env.reset(seed=0)
    assert sh(env, "dev_0", "ls . /tmp") == ".:\ngreet.sh\npart.sh\n\n/tmp:\n"


def test_a_fork_takes_over_a_closed_forks_sandboxes_and_nothing_of_its_work(env):
    sh(env, "dev_0", "echo 1 > new")
    with env.fork() as first:
        used = first.episode.runtime.sandboxes["dev_0"]
        sh(first, "dev_0", "echo SECRET | tee greet.sh /tmp/note ~/a; rm new; git commit -qam x")
        act(first, "dev_0", "publish", message="m")
    with env.fork() as second, env.fork() as third:
        assert second.episode.runtime.sandboxes["dev_0"] is used
        assert third.episode.runtime.sandboxes["dev_0"] is not used
        assert sh(second, "dev_0", LOOK) == sh(env, "dev_0", LOOK)
        assert second.snapshot() == env.snapshot()
        late = second.fork()
    env.close()
    assert not used.folder.exists()
    assert sh(late, "dev_0", "cat new") == "1\n"
    folder = late.episode.runtime.sandboxes["dev_0"].folder
    late.close()
    assert not folder.exists()


def test_an_earlier_episode_leaves_no_trace_in_a_snapshot(make):
    new, used = make(), make()
    for text in ("old", "same"):
        sh(used, "dev_1", f"echo {text} > greet.sh")
        act(used, "dev_1", "publish", message="m")
    used.reset(seed=0)
    for env in (new, used):
        sh(env, "dev_0", "echo same > greet.sh; touch -d @5 greet.sh")
        act(env, "dev_0", "publish", message="m")
        act(env, "dev_1", "sync")
    assert new.snapshot() == used.snapshot()


def test_a_reset_undoes_an_episode_in_which_no_command_ran(make):
    new, used = make(), make()
    for _ in range(2):
        for path in ("greet.sh", "new", "/tmp/note", "/home/agent/a"):
            assert act(used, "dev_0", "write_file", path=path, content="x")["ok"]
        act(used, "dev_0", "publish", message="m")
        act(used, "dev_1", "sync")
        assert all(used.snapshot().files.values())
        used.reset(seed=0)
        assert used.snapshot() == new.snapshot()
    assert all(sh(used, agent, LOOK) == sh(new, agent, LOOK) for agent in new.agents)


def test_a_store_that_has_grown_is_not_carried_over(env):
    store = env.episode.runtime.store
    env.reset(seed=0)
    assert env.episode.runtime.store is store
    sh(env, "dev_0", "head -c 9M /dev/urandom > large")
    act(env, "dev_0", "publish", message="m")
    env.reset(seed=0)
    assert env.episode.runtime.store is not store


def test_a_snapshot_from_a_newer_release_or_another_task_is_refused(env):
    saved = env.snapshot()
    with pytest.raises(TaskError, match="upgrade"):
        env.restore(dataclasses.replace(saved, format=99))
    with pytest.raises(TaskError, match="has changed"):
        env.restore(dataclasses.replace(saved, task_hash="other"))
    assert sh(env, "dev_0", "echo unharmed") == "unharmed\n"


def test_a_damaged_snapshot_is_refused_and_spoils_no_later_restore(env):
    sh(env, "dev_0", "echo kept > new")
    env.step({"dev_0": call("publish", message="m")})
    saved = env.snapshot()
    cut = {name: data[:-5] for name, data in saved.objects.items()}
    with shell_v0.ShellEnv() as other:
        for damage in ({"state": saved.state[:-5]}, {"objects": cut}):
            with pytest.raises(TaskError, match=r"damaged.*earlier one"):
                other.restore(dataclasses.replace(saved, **damage))
        other.restore(saved)
        other.step({"dev_1": call("sync")})
        assert sh(other, "dev_1", "cat new") == "kept\n"


def test_a_pickled_environment_goes_on_by_itself(env):
    sh(env, "dev_0", "echo 1 > new")
    with pickle.loads(pickle.dumps(env)) as copied:
        assert sh(copied, "dev_0", "cat new; rm new") == sh(env, "dev_0", "cat new") == "1\n"
    assert pickle.loads(pickle.dumps(shell_v0.parallel_env(max_turns=7))).options.max_turns == 7


def test_sparse_files_cannot_make_a_fork_exhaust_the_host(make):
    env = make(limits={"workspace_mb": 10})
    sh(env, "dev_0", "truncate -s 100M sparse")
    with pytest.raises(InfrastructureError, match="limit is 10 MB"):
        env.fork()
    sh(env, "dev_0", "rm sparse")
    env.fork().close()


AGENTS = st.sampled_from(["dev_0", "dev_1"])


@dataclasses.dataclass
class Ledger:
    """What the episode must hold: the lines that each agent wrote, and those that were accepted."""

    written: dict
    accepted: frozenset = frozenset()
    total: float = 0.0


class NoWorkIsLost(RuleBasedStateMachine):
    """Agents add numbered lines to shared files, and mend or break the scored ones."""

    def __init__(self):
        super().__init__()
        self.env = shell_v0.parallel_env(max_turns=10_000)
        self.env.reset(seed=0)
        self.ledger = Ledger({agent: frozenset() for agent in self.env.agents})
        self.saved = []
        self.lines = 0

    def play(self, agent, action):
        _, rewards, _, _, infos = self.env.step({agent: action})
        self.ledger = dataclasses.replace(self.ledger, total=self.ledger.total + rewards["dev_0"])
        return infos[agent]["results"][0]["ok"]

    @rule(agent=AGENTS, path=st.sampled_from(["a", "folder/b"]), top=st.booleans())
    def add_a_line(self, agent, path, top):
        self.lines += 1
        line = f"line{self.lines}"
        parts = f"echo {line}; cat {path}" if top else f"cat {path}; echo {line}"
        command = f"mkdir -p folder; touch {path}; ({parts}) > /tmp/new; cp /tmp/new {path}"
        assert self.play(agent, call("bash", command=command))
        written = self.ledger.written | {agent: self.ledger.written[agent] | {line}}
        self.ledger = dataclasses.replace(self.ledger, written=written)

    @rule(agent=AGENTS, path=st.sampled_from(["greet.sh", "part.sh"]), right=st.booleans())
    def change_a_scored_file(self, agent, path, right):
        content = self.env.task.manifest.reference[path] if right else "false\n"
        self.play(agent, call("write_file", path=path, content=content))

    @rule(agent=AGENTS)
    def publish(self, agent):
        if self.play(agent, call("publish", message="m")):
            accepted = self.ledger.accepted | self.ledger.written[agent]
            self.ledger = dataclasses.replace(self.ledger, accepted=accepted)

    @rule(agent=AGENTS)
    def sync(self, agent):
        self.play(agent, call("sync"))
        assert self.ledger.accepted <= self.lines_of(agent)

    @rule()
    def go_on_in_a_fork(self):
        original, self.env = self.env, self.env.fork()
        original.step({"dev_0": [call("bash", command="rm -r *"), call("publish", message="m")]})
        original.close()

    @rule()
    def snapshot(self):
        self.saved.append((self.env.snapshot(), self.ledger))

    @precondition(lambda self: self.saved)
    @rule(data=st.data())
    def restore(self, data):
        saved, self.ledger = self.saved[data.draw(st.integers(0, len(self.saved) - 1))]
        self.env.restore(saved)

    def lines_of(self, agent):
        folder = self.env.episode.runtime.sandboxes[agent].workspace
        paths = [path for path in (folder / "a", folder / "folder/b") if path.exists()]
        return {line for path in paths for line in path.read_text().split()}

    @invariant()
    def nothing_is_lost_or_invented(self):
        episode = self.env.episode
        files = episode.runtime.store.files(episode.state.heads[""]).values()
        words = {word for file in files for word in file.data.decode().split()}
        assert {word for word in words if word.startswith("line")} == self.ledger.accepted
        assert all(lines <= self.lines_of(agent) for agent, lines in self.ledger.written.items())

    @invariant()
    def the_return_is_the_change_in_potential(self):
        assert self.ledger.total == self.env.metrics()["score"]

    def teardown(self):
        self.env.close()


TestNoWorkIsLost = NoWorkIsLost.TestCase
TestNoWorkIsLost.settings = settings(
    max_examples=25,
    stateful_step_count=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
