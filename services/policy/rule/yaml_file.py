"""Reads YAML as nodes, so that every error has a line and `no` stays a word."""

from collections.abc import Collection
from difflib import get_close_matches

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ...common.errors import BadInput

MAX_CHARACTERS = 1_000_000
_MAX_VALUES = 500_000  # aliases can make a small file stand for a vast one


class YamlFile:
    def __init__(self, text: str, name: str) -> None:
        self._name = name
        self._budget = _MAX_VALUES
        if len(text) > MAX_CHARACTERS:
            raise BadInput(f"{name}: over {MAX_CHARACTERS:,} characters")
        try:
            root: Node | None = yaml.compose(text, yaml.CSafeLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            tabs = any("\t" in row for row in text.splitlines()[line - 1 : line])
            hint = "; YAML is indented with spaces, not tabs" if tabs else ""
            raise BadInput(f"{name}:{line}: not valid YAML: {error.problem}{hint}") from None
        except yaml.reader.ReaderError as error:
            raise BadInput(f"{name}: not YAML text: {error.reason}") from None
        if root is None:
            raise BadInput(f"{name}: the file is empty")
        self.root = root

    def error(self, node: Node, message: str) -> BadInput:
        return BadInput(f"{self.place(node)}: {message}")

    def place(self, node: Node) -> str:
        return f"{self._name}:{node.start_mark.line + 1}"

    def entries(self, node: Node, what: str) -> list[tuple[Node, Node]]:
        """A mapping's keys and values."""
        if not isinstance(node, MappingNode):
            raise self.error(node, f"{what} must be a mapping, written `name: value`")
        seen: set[str] = set()
        for key, _ in self._spend(node).value:
            name = self.text(key, f"a key of {what}")
            if name in seen:
                raise self.error(key, f'"{name}" appears twice in {what}')
            seen.add(name)
        return list(node.value)

    def fields(
        self, node: Node, what: str, required: Collection[str], optional: Collection[str] = ()
    ) -> dict[str, Node]:
        """A mapping with fixed keys. An optional one that is left empty counts as absent."""
        known = [*required, *optional]
        found = {}
        for key, value in self.entries(node, what):
            if key.value not in known:
                close = get_close_matches(key.value.lower(), known, 1)
                hint = f'did you mean "{close[0]}"?' if close else f"its keys are {', '.join(known)}"
                raise self.error(key, f'{what} has no key "{key.value}"; {hint}')
            if key.value in required or not is_null(value):
                found[key.value] = value
        for name in required:
            if name not in found:
                raise self.error(node, f'{what} needs the key "{name}"')
        return found

    def items(self, node: Node, what: str) -> list[Node]:
        if not isinstance(node, SequenceNode):
            raise self.error(node, f"{what} must be a list, such as [a, b]")
        return list(self._spend(node).value)

    def text(self, node: Node, what: str) -> str:
        if not isinstance(node, ScalarNode) or is_null(node):
            raise self.error(node, f"{what} must be a single value")
        return str(node.value)

    def choice(self, node: Node, what: str, options: Collection[str]) -> str:
        """One of Kenward's own words, in any letter case."""
        text = self.text(node, what)
        for option in options:
            if option.lower() == text.lower():
                return option
        raise self.error(node, f'{what} is "{text}"; it must be {" or ".join(options)}')

    def _spend(self, node: Node) -> Node:
        self._budget -= len(node.value)
        if self._budget < 0:
            raise self.error(node, f"the file expands to over {_MAX_VALUES:,} values")
        return node


def is_null(node: Node) -> bool:
    return node.tag == "tag:yaml.org,2002:null"
