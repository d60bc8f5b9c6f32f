"""What a page is made from, and what it gives back."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from starlette.responses import Response

from ...common.callers import Caller
from ..api.admin import AdminApi
from ..api.arguments import checked_name, invalid
from ..api.behaviour import BehaviourApi
from ..api.models import ModelApi
from ..parts import Parts
from ..state.memory import State
from .actors import Actors

ROWS = 50


@dataclass(frozen=True)
class Asked:
    parts: Parts
    admin: AdminApi
    models: ModelApi
    behaviour: BehaviourApi
    actors: Actors
    caller: Caller
    # The query, or the posted form.
    fields: Mapping[str, str]

    @property
    def state(self) -> State:
        """Checking the login has just brought it up to date."""
        return self.parts.replica.state

    @property
    def back(self) -> str:
        """The page that a form was on. Whatever it holds, a browser reads it as a path of the console."""
        return f"./{self.fields.get('back', '')}"

    def text(self, field: str) -> str:
        return self.fields.get(field, "")

    def name(self, field: str) -> str:
        """Empty, or fit for a query of the database."""
        return self.text(field) and checked_name(self.text(field), field)

    def number(self, field: str) -> int:
        text = self.text(field) or "0"
        if not (text.isdecimal() and len(text) < 16):
            raise invalid(f"{field} is not a whole number")
        return int(text)


class Page:
    def __init__(self, template: str, /, **values: object) -> None:
        self.template = f"{template}.html"
        self.values = values


View = Callable[[Asked], Awaitable[Page | Response]]
