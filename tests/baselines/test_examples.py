import os
import subprocess
import sys

from teamgym import call
from teamgym.baselines import read_results
from tests.baselines.scenes import SHELL, turn_of
from tests.model_server import ModelServer
from tests.playing import command


def example(name, *arguments):
    line = [sys.executable, f"examples/{name}.py", *arguments]
    done = subprocess.run(line, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_your_own_agent():
    printed = example("own_agent")
    assert "[message from dev_1] I have" in printed and "score: 0.0" in printed


def test_an_llm_team():
    def answer(request):
        return [call("finish")] if "tools" in request else "<function=finish></function>"

    with ModelServer(answer) as server:
        assert "tokens: {'dev_0': 110, 'dev_1': 110}" in example("llm_team", "m", server.url)


def test_a_rollout_on_ray(tmp_path):
    assert example("ray_rollout", tmp_path).count("scored 1.0") == 4
    assert (tmp_path / "report.html").exists()


def test_mini_swe_agent_plays_through_seats(tmp_path):
    commands = [
        """echo 'echo "Hello, $1!"' > greet.sh; sh greet.sh Bo""",
        "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT",
    ]
    with ModelServer(lambda request: [call("bash", command=commands[turn_of(request)])]) as server:
        variables = {
            "MSWEA_MODEL_NAME": "openai/scripted",
            "MSWEA_GLOBAL_CONFIG_DIR": str(tmp_path / "config"),
            "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "1",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",  # It would download its price list.
            "OPENAI_BASE_URL": server.url,
            "OPENAI_API_KEY": "none",
        }
        words = ["--policy", "examples.mini_swe_agent:agent", "--out", tmp_path]
        done = command("run", SHELL, *words, env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    (result,) = read_results(tmp_path)
    assert (result.team_return, result.tokens) == (0.5, 440)
    assert result.models["dev_0"] == "openai/scripted"
    assert "Hello, Bo!" in server.requests[-1]["messages"][-1]["content"]
