"""`swecraft_v1` in every form, and its scripted team, on changes that need no measuring."""

import shutil

import pytest

from teamgym import testing
from teamgym.baselines import rollout
from teamgym.envs import swecraft_v1

JOINT = """\
format = 1
[[changes]]
package = "webencodings"
summary = "First"
edits = [{ file = "PKG-INFO", old = "Version: 0.5.1", new = "Version: 1" }]
[[changes]]
package = "tinycss2"
summary = "Second"
edits = [{ file = "PKG-INFO", old = "Name: tinycss2", new = "Name: css" }]
"""


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    """A world whose reference is one joint change, to files that no release ships."""
    folder = tmp_path_factory.mktemp("worlds") / "stylesheets"
    source = swecraft_v1.parallel_env.catalogue.load("stylesheets").folder
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.toml"))
    (folder / "reference/joint.toml").write_text(JOINT)
    return folder


def test_pettingzoo_and_gymnasium_accept_it(task):
    testing.check_pettingzoo(swecraft_v1, task=task, max_turns=4)
    testing.check_gymnasium("swecraft_v1", task=task)


def test_episodes_replay_and_fork_while_a_release_is_unpaid(task):
    testing.check_replay(swecraft_v1, task=task)
    testing.check_fork(swecraft_v1, task=task)


@pytest.mark.parametrize(
    ("communication", "released"), [("forge", ["webencodings", "tinycss2"]), ("isolated", [])]
)
def test_a_joint_change_is_released_in_order_and_only_by_owners_who_hear_of_each_other(
    task, communication, released
):
    with swecraft_v1.parallel_env(task, communication=communication) as env:
        releases = rollout(env, "oracle", seed=0).metrics["releases"]
    assert [release["repo"] for release in releases] == released
