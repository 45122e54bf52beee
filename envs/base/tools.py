"""A tool is one method of an episode. Its schema and its argument checks derive from the method."""

import functools
import inspect
import json
import typing
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import pydantic

from teamgym.errors import AgentError
from teamgym.policy import ToolSchema
from teamgym.schema import Model, explain

F = TypeVar("F", bound=Callable[..., Any])


class Tool:
    """What `tool` attaches to a method: its schema, and how the loop may run it."""

    def __init__(self, method: Callable[..., Any], local: bool, quick: bool) -> None:
        self._method = method
        self.name = method.__name__
        self.local, self.quick = local, quick

    @functools.cached_property
    def _arguments(self) -> type[Model]:
        hints = typing.get_type_hints(self._method, include_extras=True)
        fields: dict[str, Any] = {}
        for name, parameter in list(inspect.signature(self._method).parameters.items())[2:]:
            notes = [n for n in getattr(hints[name], "__metadata__", ()) if isinstance(n, str)]
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[name] = (
                hints[name],
                pydantic.Field(default, description=" ".join(notes) or None),
            )
        return pydantic.create_model(self.name, __base__=Model, **fields)

    @property
    def schema(self) -> ToolSchema:
        """In the form of OpenAI's function tools. Each caller gets a copy of its own."""
        schema: ToolSchema = json.loads(self._schema_text)
        return schema

    @functools.cached_property
    def _schema_text(self) -> str:
        parameters = self._arguments.model_json_schema()
        del parameters["title"]
        for field in parameters["properties"].values():
            field.pop("title", None)
            if field.get("default", ...) is None:  # Many chat templates can't render `anyOf`.
                del field["default"]
                field.update(field.pop("anyOf", [{}])[0])
        description = " ".join((self._method.__doc__ or "").split())
        function = {"name": self.name, "description": description, "parameters": parameters}
        return json.dumps({"type": "function", "function": function})

    def check(self, arguments: Mapping[str, object]) -> dict[str, object]:
        """The arguments with defaults filled in. Raises `AgentError` if they don't fit."""
        try:
            return vars(self._arguments.model_validate(arguments))
        except pydantic.ValidationError as error:
            problems = explain(self._arguments, error)
            raise AgentError(f"Bad arguments for {self.name}: {problems}") from None


def tool(*, local: bool = False, quick: bool = False) -> Callable[[F], F]:
    """Offer the method `(self, agent, ...)` to agents. Its docstring is the description.

    Describe an argument with `Annotated[str, "..."]`. Return text or a `Result`, and raise
    `AgentError` to refuse. A `local` tool touches only the agent's own sandbox and seat, so it runs
    alongside other agents' calls, unless it is too `quick` to be worth a thread. The rest run one
    at a time, in the step's seeded order.
    """

    def mark(method: F) -> F:
        vars(method)["tool"] = Tool(method, local, quick)
        return method

    return mark


@functools.cache
def tools_of(episode: type) -> dict[str, Tool]:
    """A class's tools. A method that overrides one keeps its definition, unless marked anew."""
    return {
        name: member.tool
        for ancestor in reversed(episode.__mro__)
        for name, member in vars(ancestor).items()
        if isinstance(getattr(member, "tool", None), Tool)
    }
