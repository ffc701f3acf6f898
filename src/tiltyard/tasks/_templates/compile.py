"""Turning a template's YAML into parts, forks and a space of variations."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from tiltyard.core._errors import suggest
from tiltyard.core._identity import derive_seed
from tiltyard.core._yaml import Mapping, Node, Scalar, Sequence, is_null
from tiltyard.tasks._templates import parts
from tiltyard.tasks._templates.names import Namer, name_after, shared_text
from tiltyard.tasks._templates.parts import AXES, Branch, Condition, Fork, Group, Part
from tiltyard.tasks._templates.syntax import (
    META_KEY,
    TAGS,
    Syntax,
    TemplateError,
    is_template_tag,
    joined,
    referenced_ids,
    walk,
)

MAX_VALUES = 500_000  # with every alias and repeat written out
MAX_FORKS = 20_000
MAX_COMBINATIONS = 1_000_000
MAX_COUNT_DIGITS = 4_000
MAX_KEY_LENGTH = 1_000  # YAML readers look no further for the colon
MAX_ERRORS = 20
CHARACTERS_PER_VALUE = 64  # a long text counts as several values

PALETTE = (
    (255, 0, 0),
    (0, 255, 0),
    (0, 0, 255),
    (255, 255, 0),
    (255, 0, 255),
    (0, 255, 255),
    (192, 192, 192),
    (128, 128, 128),
    (128, 0, 0),
    (0, 128, 0),
)
_ANIMAL_AI_TAGS = ("!ArenaConfig", "!Arena", "!Item", "!Vector3", "!RGB")


class CompiledTemplate(NamedTuple):
    path: Path
    root: Part
    space: parts.ChoiceSpace
    terms: list[str]  # such as `6#ProcList`, for each outermost choice tag
    forks: list[Fork]  # by number
    targets: dict[str, list[parts.Referent]]  # by id, in file order


class _Context(NamedTuple):
    """Where in the template a node stands."""

    digits: list[parts.TemplateChoice]  # the choices found here are added to these
    terms: list[str]
    path: tuple[str, ...] = ()
    within: Branch | None = None
    is_animal_ai: bool = False  # there, `id` is never data
    is_component: bool = False

    @property
    def is_listed(self) -> bool:
        return len(self.path) > 1 and self.path[-1].isdigit()

    def at(self, step: str) -> "_Context":
        return _Context(self.digits, self.terms, (*self.path, step), self.within, self.is_animal_ai)

    def apart(self) -> "_Context":
        """The same place, with its choices collected separately."""
        return self._replace(digits=[], terms=[])


def compile_template(root: Node, path: Path, seed: int) -> CompiledTemplate:
    """Compile a template, or raise one TemplateError with all that is wrong in it."""
    return _Compiler(Syntax(path), seed, referenced_ids(root)).run(root)


@dataclass
class _Compiler:
    syntax: Syntax
    seed: int
    referenced: set[str]
    forks: list[Fork] = field(default_factory=list)
    targets: dict[str, list[parts.Referent]] = field(default_factory=lambda: defaultdict(list))
    errors: list[TemplateError] = field(default_factory=list)
    fork_names: Namer = field(default_factory=lambda: Namer("#"))
    item_names: Namer = field(default_factory=lambda: Namer(""))
    values: int = 0

    def run(self, root: Node) -> CompiledTemplate:
        place, meta = _Context([], []), None
        if isinstance(root, Mapping):
            meta = root.get(META_KEY)
            root = replace(root, pairs=[pair for pair in root.pairs if pair[0].text != META_KEY])
            place = place._replace(is_animal_ai=root.get("arenas") is not None)
        part = self.part(root, place)
        self._add_label_conditions(meta)
        if not self.errors:  # an id may stand in a tag that could not be read
            self._check_ids()
        if self.errors:
            raise joined(self.errors)
        path, space = self.syntax.path, self._space(place, root.line)
        return CompiledTemplate(path, part, space, place.terms, self.forks, self.targets)

    def part(self, node: Node, place: _Context) -> Part:
        """Compile a node. An error is noted, so that the rest of the file is checked too."""
        try:
            self._count(1 + len(getattr(node, "text", "")) // CHARACTERS_PER_VALUE, node.line)
            if place.is_component and _is_list(node):
                message = "a component cannot be a list. For a choice, write !ProcList [a, b]."
                raise self.syntax.error("FaultyType", message, node.line)
            own_id = self._id_of(node, place)
            if own_id is None or not isinstance(node, Mapping):
                return self._dispatch(node, place)
            earlier = len(self.targets[own_id])  # an outer mapping comes before those inside it
            bare = replace(node, pairs=[pair for pair in node.pairs if pair[0].text != "id"])
            part = self._dispatch(bare, place._replace(path=(own_id,)))
            self.targets[own_id].insert(earlier, parts.Referent(part, place.within))
            return part
        except TemplateError as error:
            self._note(error)
            return Scalar("1")

    def _dispatch(self, node: Node, place: _Context) -> Part:
        if node.tag in _HANDLERS:
            return _HANDLERS[node.tag](self, node, place)
        if node.tag in _MISPLACED:
            raise self.syntax.error("FaultyType", _MISPLACED[node.tag], node.line)
        if node.tag and is_template_tag(node.tag):
            message = f"there is no tag {node.tag}. {suggest(node.tag, TAGS)}"
            raise self.syntax.error("UnknownName", message, node.line)
        if isinstance(node, Mapping):
            return self._mapping(node, place)
        if isinstance(node, Sequence):
            items = [self.part(item, place.at(str(n))) for n, item in enumerate(node.items)]
            return _folded(Group(items, None, node.tag, node.line))
        return node

    def _mapping(self, node: Mapping, place: _Context) -> Part:
        if node.tag in _ANIMAL_AI_TAGS and not place.is_animal_ai:
            place = place._replace(is_animal_ai=True)
        name = node.get("name")
        if place.is_listed and isinstance(name, Scalar) and name.text and name.tag is None:
            place = place._replace(path=(self.item_names.claim(name.text),))
        pairs = node.pairs
        if node.tag == "!Vector3":
            pairs = sorted(pairs, key=lambda p: AXES.index(p[0].text) if p[0].text in AXES else 3)
        children = []
        for key, value in pairs:
            if is_template_tag(key.tag) or len(key.text) > MAX_KEY_LENGTH:
                message = f"a key must be fixed text of at most {MAX_KEY_LENGTH:,} characters."
                raise self.syntax.error("FaultyType", message, key.line)
            self._count(len(key.text) // CHARACTERS_PER_VALUE, key.line)
            inner = place.at(key.text)
            if node.tag in ("!Vector3", "!RGB"):
                inner = inner._replace(is_component=True)
            elif place.path == ("arenas",) and len(pairs) == 1:
                inner = inner._replace(path=())  # the only arena needs no mention
            children.append(self.part(value, inner))
        return _folded(Group(children, [key for key, _ in pairs], node.tag, node.line))

    def proc_list(self, node: Node, place: _Context) -> Part:
        return self._choice(node, place, self.syntax.options(node, "!ProcList"))

    def proc_list_labelled(self, node: Node, place: _Context) -> Part:
        entries = [
            self.syntax.fields(entry, "an option of !ProcListLabelled", "label value")
            for entry in self.syntax.options(node, "!ProcListLabelled")
        ]
        labels = [self.syntax.label(entry["label"]) for entry in entries]
        return self._choice(node, place, [entry["value"] for entry in entries], labels)

    def proc_color(self, node: Node, place: _Context) -> Part:
        amount = self.syntax.amount(node, "the number after !ProcColor", lowest=1)
        if amount > len(PALETTE):
            cause = f"!ProcColor takes 1 to {len(PALETTE)} colours, not {amount}."
            raise self.syntax.error("BadValue", f"{cause} List more with !ProcList.", node.line)
        colours = [_triple("!RGB", "rgb", colour, node.line) for colour in PALETTE[:amount]]
        return self._choice(node, place, colours)

    def proc_vector3_scaled(self, node: Node, place: _Context) -> Part:
        fields = self.syntax.fields(node, "!ProcVector3Scaled", "scales", "base labels")
        scales = self.syntax.options(fields["scales"], "`scales`")
        labels = None
        if "labels" in fields:
            given = self.syntax.parallel(fields["labels"], "`labels`", "`scales`", len(scales))
            labels = [self.syntax.label(label) for label in given]
        base = fields.get("base") or _triple("!Vector3", "xyz", (1, 1, 1), node.line)
        vectors = [parts.scale_vector(base, scale, node.line) for scale in scales]
        varies = any(is_template_tag(inner.tag) for inner in walk(node) if inner is not node)
        if all(vectors) and not varies:
            return self._choice(node, place, [vector for vector in vectors if vector], labels)
        inner = place.apart()
        scaled = parts.ScaledVector(
            self.part(base, inner.at("base")),
            self._choice(node, inner.at("scale"), scales, labels),
            node.line,
        )
        self._adopt(node, place, inner)
        return scaled

    def proc_repeat_choice(self, node: Node, place: _Context) -> Part:
        fields = self.syntax.fields(node, "!ProcRepeatChoice", "amount value")
        amount = self.syntax.amount(fields["amount"], "`amount`", lowest=0)
        inner, values_before = place.apart(), self.values
        value = self.part(fields["value"], inner)
        self._count((self.values - values_before) * max(amount - 1, 0), fields["amount"].line)
        self._adopt(node, place, inner)
        return _folded(Group([value] * amount, None, None, node.line))

    def proc_restrict_combinations(self, node: Node, place: _Context) -> Part:
        fields = self.syntax.fields(node, "!ProcRestrictCombinations", "amount item")
        amount = self.syntax.amount(fields["amount"], "`amount`", lowest=1)
        inner, first_fork = place.apart(), len(self.forks)
        item = self.part(fields["item"], inner)
        space = self._space(inner, node.line)
        size = min(amount, space.count)
        if size > MAX_COMBINATIONS:
            message = f"`amount` is over the limit of {MAX_COMBINATIONS:,} combinations. Lower it."
            raise self.syntax.error("TooLarge", message, fields["amount"].line)
        name = self.fork_names.claim(".".join((*place.path, "combination")))
        seed = derive_seed(self.seed, "combinations", first_fork)
        place.digits.append(parts.Restriction(name, size, space, seed))
        place.terms.append(f"{size}#ProcRestrictCombinations")
        return item

    def proc_if(self, node: Node, place: _Context) -> Part:
        optional = "default labels default_label"
        fields = self.syntax.fields(node, "!ProcIf", "value cases then", optional)
        condition = self._condition(node, place.within, fields)
        cases = len(condition.cases)
        results = list(self.syntax.parallel(fields["then"], "`then`", "`cases`", cases))
        if "labels" not in fields:
            condition.labels = [None] * cases
        default, label = fields.get("default"), fields.get("default_label")
        if default is not None and label is None and "labels" in fields:
            condition.missing = "default_label"
        elif default is not None:
            results.append(default)
            condition.labels.append(None if label is None else self.syntax.label(label))
        if fields.keys() & {"labels", "default_label"}:
            condition.name = self._name(place, results)
        # Which branch is taken is not known while counting, so the choices of all of them count.
        condition.options = [
            self.part(result, place._replace(within=Branch(condition, option)))
            for option, result in enumerate(results)
        ]
        return condition

    def _add_label_conditions(self, meta: Node | None) -> None:
        try:
            listed = meta.get("proc_labels") if isinstance(meta, Mapping) else None
            listed = None if is_null(listed) else listed
            nodes = self.syntax.items(listed, "proc_labels") if listed else []
            in_place = set(map(id, nodes))
            for node in walk(meta) if meta else ():
                if node.tag == "!ProcIfLabels" and id(node) not in in_place:
                    raise self.syntax.error("FaultyType", _MISPLACED[node.tag], node.line)
            for node in nodes:
                self._add_label_condition(node)
        except TemplateError as error:
            self._note(error)

    def _add_label_condition(self, node: Node) -> None:
        if node.tag != "!ProcIfLabels":
            message = "proc_labels holds only !ProcIfLabels. Put that tag before this entry."
            raise self.syntax.error("FaultyType", message, node.line)
        fields = self.syntax.fields(node, "!ProcIfLabels", "value cases labels", "default id")
        condition = self._condition(node, None, fields)
        if "default" in fields:
            condition.labels.append(self.syntax.label(fields["default"]))
        condition.options = [Scalar(label or "", is_quoted=True) for label in condition.labels]
        own_id = self.syntax.word(fields["id"], "an id") if "id" in fields else None
        condition.name = self.fork_names.claim(own_id or name_after(condition.labels))
        if own_id:
            self.targets[own_id].append(parts.Referent(condition, None))

    def _condition(self, node: Node, within: Branch | None, fields: dict[str, Node]) -> Condition:
        references = self.syntax.references(fields["value"])
        cases = self.syntax.items(fields["cases"], "`cases`")
        condition = Condition(
            number=self._next_number(node),
            name="",
            line=node.line,
            within=within,
            references=references,
            cases=[self.syntax.case(case, len(references)) for case in cases],
        )
        if "labels" in fields:
            labels = self.syntax.parallel(fields["labels"], "`labels`", "`cases`", len(cases))
            condition.labels = [self.syntax.label(label) for label in labels]
        self._count(len(cases) * len(references), node.line)
        self.forks.append(condition)
        return condition

    def _choice(
        self, node: Node, place: _Context, options: list[Node], labels: list[str] | None = None
    ) -> Fork:
        number, name = self._next_number(node), self._name(place, options)
        fork = Fork(number=number, name=name, line=node.line, within=place.within)
        fork.labels = [*labels] if labels else [None] * len(options)
        self.forks.append(fork)
        spaces = []
        for option, value in enumerate(options):
            inner = place._replace(digits=[], terms=[], within=Branch(fork, option))
            fork.options.append(self.part(value, inner))
            spaces.append(self._space(inner, node.line))
        self._adopt(node, place, _Context([parts.Alternatives(fork, spaces)], []))
        return fork

    def _adopt(self, node: Node, place: _Context, inner: _Context) -> None:
        """Add the choices inside a tag to its place, as one term of the explanation."""
        place.digits.extend(inner.digits)
        place.terms.append(f"{self._space(inner, node.line).count}#{(node.tag or '')[1:]}")

    def _space(self, place: _Context, line: int) -> parts.ChoiceSpace:
        if sum(math.log10(digit.count) for digit in place.digits) > MAX_COUNT_DIGITS:
            message = f"there are over 10^{MAX_COUNT_DIGITS} variations, the limit. Vary less."
            raise self.syntax.error("TooLarge", message, line)
        return parts.ChoiceSpace(place.digits)

    def _name(self, place: _Context, options: list[Node]) -> str:
        """Name a fork after its place or, among a list's items, after what its options share."""
        if place.is_listed and (own_id := shared_text(options, "id")):
            return self.fork_names.claim(own_id)
        if place.is_listed and (name := shared_text(options, "name")):
            return self.fork_names.claim(self.item_names.peek(name))
        return self.fork_names.claim(".".join(place.path) or "value")

    def _id_of(self, node: Node, place: _Context) -> str | None:
        """Return the node's id, unless it has none or its `id` is data to be passed on."""
        given = node.get("id") if isinstance(node, Mapping) else None
        if given is None:
            return None
        if place.is_animal_ai or node.tag in _ANIMAL_AI_TAGS or node.tag in TAGS:
            return self.syntax.word(given, "an id")
        return given.text if isinstance(given, Scalar) and given.text in self.referenced else None

    def _check_ids(self) -> None:
        for fork in self.forks:
            for reference in fork.references if isinstance(fork, Condition) else ():
                if reference.id not in self.targets:
                    fix = f"Put `id: {reference.id}` on the item that is meant."
                    if self.targets:
                        fix = suggest(reference.id, self.targets)
                    message = f"nothing has the id {reference.id!r}. {fix}"
                    self._note(self.syntax.error("IDNotFound", message, reference.line))

    def _next_number(self, node: Node) -> int:
        if len(self.forks) >= MAX_FORKS:
            message = f"there are over {MAX_FORKS:,} choices and conditions, the limit. Use fewer."
            raise self.syntax.error("TooLarge", message, node.line)
        return len(self.forks)

    def _count(self, values: int, line: int) -> None:
        self.values += values
        if self.values > MAX_VALUES:
            cause = "with aliases and repeats written out, this is over the limit of"
            message = f"{cause} {MAX_VALUES:,} values. Repeat less."
            raise self.syntax.error("TooLarge", message, line)

    def _note(self, error: TemplateError) -> None:
        """Keep an error for later, or pass it up if there is no point in going on."""
        if error.kind == "TooLarge":
            raise error
        if len(self.errors) < MAX_ERRORS:
            self.errors.append(error)


_HANDLERS: dict[str | None, Callable[[_Compiler, Node, _Context], Part]] = {
    "!ProcList": _Compiler.proc_list,
    "!ProcListLabelled": _Compiler.proc_list_labelled,
    "!ProcColor": _Compiler.proc_color,
    "!ProcVector3Scaled": _Compiler.proc_vector3_scaled,
    "!ProcRepeatChoice": _Compiler.proc_repeat_choice,
    "!ProcRestrictCombinations": _Compiler.proc_restrict_combinations,
    "!ProcIf": _Compiler.proc_if,
}
_MISPLACED: dict[str | None, str] = {
    "!ProcIfLabels": "!ProcIfLabels belongs in the root's proc_meta, in the list proc_labels.",
    "!R": "!R belongs in the cases of a condition. To vary a value, write !ProcList [a, b].",
}


def _is_list(node: Node) -> bool:
    return node.tag == "!ProcRepeatChoice" or (isinstance(node, Sequence) and node.tag is None)


def _folded(group: Group) -> Part:
    """Return a plain node if nothing in the group varies."""
    fixed = [child for child in group.children if isinstance(child, Node)]
    return group.assemble(fixed) if len(fixed) == len(group.children) else group


def _triple(tag: str, keys: str, values: tuple[int, int, int], line: int) -> Node:
    pairs = zip(keys, map(str, values), strict=True)
    return Mapping([(Scalar(k, line=line), Scalar(v, line=line)) for k, v in pairs], tag, line)
