"""A `swecraft_v1` episode: the samples that each agent has, and the tools that measure them."""

import functools
from typing import Annotated

from teamgym.envs.base import Result, tool
from teamgym.envs.swecraft import briefs
from teamgym.envs.swecraft.forge import IssueNumber
from teamgym.envs.swecraft.options import COORDINATOR
from teamgym.envs.swecraft.v1 import texts
from teamgym.envs.swecraft.v1.releasing import ReleasingEpisode
from teamgym.errors import AgentError, unknown
from teamgym.folders import FOLDER, Files
from teamgym.sandbox.spec import MEGABYTE
from teamgym.tasks.swecraft.v1.samples import SampleMeter
from teamgym.tasks.swecraft.v1.world import Sample


class SWECraftV1Episode(ReleasingEpisode):
    """Adds `read_sample` and `measure`, and a brief that states the rules of cost."""

    shows_turns_left = True

    def samples(self, agent: str) -> list[Sample]:
        """The samples that an agent may read and measure."""
        samples = self.task.maintainers.samples
        if self.options.knowledge == "split":
            return [sample for sample in samples if sample.package in self.ownership[agent]]
        return list(samples) if self.options.knowledge == "everything" else []

    def tool_names(self, agent: str) -> list[str]:
        """The tools that an agent's role and the options allow."""
        names = super().tool_names(agent)
        added = ["measure"] if self.options.knowledge == "nothing" else ["measure", "read_sample"]
        place = names.index("profile") + 1
        return names[:place] + added + names[place:]

    def brief(self, agent: str) -> str:
        """An agent's first observation, which is repeated at each wake."""
        rules = texts.rules(self.options, self.samples(agent))
        return briefs.brief(self.task, self.ownership, self.budget, agent, rules)

    def turns_left(self, agent: str) -> int | None:
        """The most turns that an agent's budget and `max_turns` allow, unless that is withheld."""
        if not self.options.disclose_budget:
            return None
        left, capped = self.budget.left(agent), super().turns_left(agent)
        if self.options.budget_unit == "tokens":
            return capped
        return left if self.options.budget_total is None or capped is None else min(left, capped)

    def remind_of_budget(self, agent: str) -> None:
        """Tell an agent what it has left, where the count of its turns doesn't say it."""
        if self.options.budget_unit == "tokens" or self.options.budget == "pooled":
            super().remind_of_budget(agent)

    @tool()
    def merge_pull_request(self, agent: str, number: IssueNumber) -> Result:
        """Merge a pull request into a package that you own. Sync to get it into your workspace."""
        merged = super().merge_pull_request(agent, number)
        if not merged.ok:
            return merged
        return Result(f"{merged.text} Your workspace won't have it until you sync.")

    @tool(local=True, quick=True)
    def read_sample(
        self,
        agent: str,
        name: Annotated[str | None, "One sample's name. By default, all of yours."] = None,
    ) -> str:
        """Show how an outside program calls a package, and where the time goes under its calls."""
        samples = {sample.name: sample for sample in self.samples(agent)}
        if not samples:
            raise AgentError(texts.NO_SAMPLES)
        if name and name not in samples:
            raise AgentError(unknown("sample", name, samples))
        chosen = [samples[name]] if name else samples.values()
        return "\n\n".join(map(texts.sample, chosen))

    @tool(local=True)
    def measure(
        self,
        agent: str,
        script: Annotated[
            str | None,
            "The path of a Python file of yours, to measure in place of your samples. It defines "
            "functions workload_NAME(rng), which draw a few milliseconds' worth of inputs from a "
            "random.Random and return their results.",
        ] = None,
        repos: Annotated[
            str | None,
            "The packages whose workspace copies to try, with spaces between. By default, yours.",
        ] = None,
    ) -> str:
        """Measure the cost of your samples, or of your own workloads, before and after: with the
        latest releases, and then with your workspace's copies in their place. If those are the
        same, it compares them with the starting versions."""
        if repos:
            names = [self.repository(name) for name in repos.replace(",", " ").split()]
        else:
            names = list(self.state.heads if agent == COORDINATOR else self.ownership[agent])
        before, after = self._libraries(agent, names)
        heading = ""
        if before and after == before:
            before, heading = {}, texts.AGAINST_THE_START
        if script:
            source = self.runtime.sandboxes[agent].read(script, MEGABYTE)
            with self.runtime.cancellation.covering():
                changes = self._sample_meter.script(source, before, after)
        elif samples := self.samples(agent):
            with self.runtime.cancellation.covering():
                changes = self._sample_meter.samples(samples, before, after)
        else:
            raise AgentError(f"{texts.NO_SAMPLES} Pass a script to measure workloads of your own.")
        if not changes:
            return "Your copies don't differ from the latest releases in anything your samples use."
        return heading + texts.changes(changes, self.options.meter)

    @functools.cached_property
    def _sample_meter(self) -> SampleMeter:
        options = self.options
        return SampleMeter(
            self.task,
            self.runtime.backend,
            options.meter,
            options.grader_limits,
            cache_verdicts=options.cache_verdicts,
        )

    def _libraries(self, agent: str, names: list[str]) -> tuple[dict[str, Files], dict[str, Files]]:
        """The releases that an agent has, and the same with its copies of `names` in their place.

        Both come from its own sandbox, since other agents may be stepping meanwhile.
        """
        files = self.runtime.sandboxes[agent].mirror.capture(
            self.options.limits.workspace_mb * MEGABYTE
        )

        def under(folder: str, prefix: str = "") -> Files:
            return {
                prefix + path.removeprefix(folder): file
                for path, file in files.items()
                if path.startswith(folder) and file.mode != FOLDER
            }

        released = {}
        for package in self.task.packages:
            root = "" if package.import_root == "." else f"{package.import_root}/"
            if package.library(installed := under("home/releases/", root)):
                released[package.name] = installed
        copies = {name: under(f"workspace/{name}/") for name in names}
        return self.task.releases(released), self.task.releases(released | copies)
