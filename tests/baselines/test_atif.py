"""The ATIF export, checked by Harbor's own models."""

import importlib
import sys

import pytest

from teamgym import call
from teamgym.baselines import LLM, report
from teamgym.sources.pypi import Release
from tests.baselines.scenes import GREET, script, shell_run, turn_of
from tests.model_server import ModelServer, completion

HARBOR = Release(
    name="harbor",
    version="0.26.0",
    sha256="b7c752c5b51ae2ee1fc2ea30621493c7dc0b5a3d0157295bed4552115027baee",
    wheel=True,
)


@pytest.fixture(scope="module")
def atif(tmp_path_factory):
    """Harbor needs Python 3.12 and many packages, but its models need only pydantic."""
    folder = tmp_path_factory.mktemp("harbor")
    for path, file in HARBOR.files().items():
        if path.startswith("harbor/models/trajectories/"):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(file.data)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module("harbor.models.trajectories").Trajectory
    for name in [name for name in sys.modules if name.partition(".")[0] == "harbor"]:
        del sys.modules[name]


@pytest.mark.parametrize("clock", ["steps", "tokens"])
def test_a_teams_seats_are_linked_and_have_their_calls_results_and_rewards(tmp_path, atif, clock):
    plan = [[call("wait")], [], [GREET, call("publish", message="Greet")], [call("finish")]]

    def answer(request):
        body = completion("Words", plan[turn_of(request)], token_ids=[turn_of(request)])
        body["choices"][0]["message"]["reasoning"] = "Thought"
        return body

    teammate = script("not JSON", call("message", to="dev_0", text="Wake up"))
    with ModelServer(answer) as server:
        team = {"dev_0": LLM(name="m", base_url=server.url), "dev_1": teammate}
        (result,) = shell_run(tmp_path, policy=team, clock=clock).results
    (path,) = report.export_atif(report.compare([tmp_path]), tmp_path / "atif")
    root = atif.model_validate_json(path.read_text())
    links = root.steps[0].observation.results[0].subagent_trajectory_ref
    model, scripted = root.subagent_trajectories
    assert [link.trajectory_id for link in links] == [model.trajectory_id, scripted.trajectory_id]
    assert (model.agent.model_name, root.final_metrics.total_prompt_tokens) == ("m", 400)
    system, brief, *turns = model.steps
    assert (system.source, brief.message[:13]) == ("system", "You are dev_0")
    assert [[c.function_name for c in turn.tool_calls] for turn in turns] == [
        [each["name"] for each in calls] for calls in plan
    ]
    assert [turn.metrics.completion_token_ids for turn in turns] == [[0], [1], [2], [3]]
    assert {(turn.message, turn.reasoning_content) for turn in turns} == {("Words", "Thought")}
    heard = [each.content for each in turns[0].observation.results]
    assert heard == ["Waiting.", "[message from dev_1] Wake up"]
    assert sum(turn.extra["reward"] for turn in turns) == result.returns["dev_0"] == 0.5
    assert scripted.steps[1].message == "not JSON"


def test_episodes_of_two_runs_keep_their_own_files(tmp_path, atif):
    folders = [tmp_path / "oracle", tmp_path / "noop"]
    for folder in folders:
        shell_run(folder, policy=folder.name)
    paths = report.export_atif(report.compare(folders), tmp_path / "atif")
    documents = [atif.model_validate_json(path.read_text()) for path in paths]
    assert [each.final_metrics.extra["return"] for each in documents] == [1, 0]
