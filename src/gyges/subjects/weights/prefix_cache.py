"""Keys and values of earlier prompts, in a radix tree: forks hold their shared history once."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field

from torch import Tensor

# Keys and values are (layers, 2, heads, tokens, head size).
TOKEN_AXIS = 3


@dataclass(eq=False, slots=True)
class _Node:
    tokens: Sequence[int]
    states: Tensor
    siblings: dict[int, "_Node"]
    children: dict[int, "_Node"] = field(default_factory=dict)


class PrefixCache:
    """Holds at most `limit` bytes, and forgets the branch that was used longest ago."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.size = 0
        self._roots: dict[int, _Node] = {}
        # A node is always more recent than its children, so the oldest is a leaf.
        self._by_age: OrderedDict[_Node, None] = OrderedDict()

    def find(self, tokens: Sequence[int]) -> list[Tensor]:
        """The states of the longest known start of `tokens`, in pieces."""
        path = self._walk(tokens)
        self._touch([node for node, _ in path])
        return [node.states.narrow(TOKEN_AXIS, 0, shared) for node, shared in path]

    def add(self, tokens: Sequence[int], states: Tensor) -> None:
        path = self._walk(tokens)
        nodes = [node for node, _ in path]
        known = sum(shared for _, shared in path)
        if known < len(tokens):
            if path and path[-1][1] < len(nodes[-1].tokens):
                nodes[-1] = self._split(*path[-1])
            siblings = nodes[-1].children if nodes else self._roots
            new = states.narrow(TOKEN_AXIS, known, len(tokens) - known).clone()
            siblings[tokens[known]] = _Node(tokens[known:], new, siblings)
            nodes.append(siblings[tokens[known]])
            self.size += new.nbytes
        self._touch(nodes)
        while self.size > self.limit:
            oldest, _ = self._by_age.popitem(last=False)
            del oldest.siblings[oldest.tokens[0]]
            self.size -= oldest.states.nbytes

    def _walk(self, tokens: Sequence[int]) -> list[tuple[_Node, int]]:
        """The nodes along `tokens`, each with how many of its tokens match."""
        path, children, place = [], self._roots, 0
        while place < len(tokens) and (node := children.get(tokens[place])):
            pairs = list(zip(node.tokens, tokens[place:], strict=False))
            shared = next((i for i, (a, b) in enumerate(pairs) if a != b), len(pairs))
            path.append((node, shared))
            if shared < len(node.tokens):
                break
            children, place = node.children, place + shared
        return path

    def _split(self, node: _Node, at: int) -> _Node:
        """Move a node's first `at` tokens to a new parent, and return it."""
        head, tail = node.states.split([at, len(node.tokens) - at], TOKEN_AXIS)
        parent = _Node(node.tokens[:at], head.clone(), node.siblings, {node.tokens[at]: node})
        parent.siblings[parent.tokens[0]] = parent
        node.tokens, node.states, node.siblings = node.tokens[at:], tail.clone(), parent.children
        return parent

    def _touch(self, nodes: list[_Node]) -> None:
        for node in reversed(nodes):
            self._by_age[node] = None
            self._by_age.move_to_end(node)
