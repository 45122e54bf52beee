"""A scripted team that applies the world's reference optimisations through ordinary tools."""

from teamgym.envs.base import Scripted, TeamEnv
from teamgym.envs.swecraft.options import COORDINATOR, assign
from teamgym.policy import Action, Info, ToolCall, ToolSchema, call
from teamgym.tasks.swecraft.reference import Optimised


def edit_calls(repo: str, optimised: Optimised) -> list[ToolCall]:
    """The calls that make an optimisation's edits in a workspace."""
    return [
        call("edit_file", path=f"{repo}/{edit.path}", old=edit.old, new=edit.new)
        for edit in optimised.replacements
    ]


class SWECraftOracle(Scripted):
    """Owners make the optimisations, except one, which reaches its owner by pull request."""

    def __init__(self, env: TeamEnv, agent: str) -> None:
        super().__init__(env, agent)
        ownership = assign(env.task, self.options)  # type: ignore[arg-type]
        maintainers = [name for name in ownership if name != COORDINATOR]
        has_forge = any(t["function"]["name"] == "open_pull_request" for t in env.tools("dev_0"))
        self._owners: dict[str, str] = {}
        """By package, the maintainer who releases its optimisation."""
        self._turns: list[Action] = []
        self._awaited: str | None = None
        proposed = False
        for index, repo in enumerate(self.task.optimisations):
            owners = [name for name in maintainers if repo in ownership[name]]
            if not owners:
                continue
            owner = self._owners[repo] = owners[index % len(owners)]
            # The last outsider proposes, since the Gymnasium form gives dev_0 to the learner.
            outsiders = [name for name in maintainers if name not in owners][-1:]
            if (
                has_forge
                and outsiders
                and not proposed
                and (owner != "dev_0" or len(ownership) < 3)
            ):
                proposed = True
                if agent in outsiders:
                    proposal = call("open_pull_request", repo=repo, title=self._summary(repo))
                    self._turns.insert(0, [*self._edits(repo), proposal])
                elif agent == owner:
                    self._awaited = repo
            elif agent == owner:
                self._turns.append(self._alone(repo))

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Make the next planned turn, or wait for the pull request that is due to arrive."""
        for event in info["events"]:
            if not self._awaited:
                break
            about = (event["type"], event.get("action"), event.get("repo"))
            if about == ("pull_request", "opened", self._awaited):
                self._turns.append(self._accept(event["number"], self._awaited))
            elif event["type"] == "deadlock":  # Another policy plays the proposer's seat.
                self._turns.append(self._alone(self._awaited))
            else:
                continue
            self._awaited = None
        if self._turns:
            return self._turns.pop(0)
        return call("wait" if self._awaited else "finish")

    def _summary(self, repo: str) -> str:
        return str(self.task.optimisations[repo].summary)

    def _edits(self, repo: str) -> list[ToolCall]:
        return edit_calls(repo, self.task.optimised(repo))

    def _alone(self, repo: str) -> Action:
        publish = call("publish", message=self._summary(repo), repo=repo)
        return [*self._edits(repo), publish, call("release", repo=repo)]

    def _accept(self, number: int, repo: str) -> Action:
        return [
            call("read_issue", number=number),
            call("review_pull_request", number=number, verdict="approve"),
            call("merge_pull_request", number=number),
            call("release", repo=repo),
        ]
