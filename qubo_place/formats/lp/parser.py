"""The grammar of LP files."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from pathlib import Path

from qubo_place.core.errors import InputError
from qubo_place.core.listing import BINARY, INTEGER, Listing, Row, Terms, Variable
from qubo_place.core.options import FormatOptions
from qubo_place.formats.lp.tokens import END, NAME, NUMBER, Section, Tokens, sections
from qubo_place.formats.text import read_text

_RELATIONS = ("<=", ">=", "=")
# Solvers write infinity as this or more.
_ENDLESS = 1e20
_MOST_SOS_PAIRS = 1_000_000
# Variables that a writer makes up: for the objective's constant, and for the width of a range.
_CONSTANT = re.compile(r"Constant|ONE_VAR_CONSTANT|__ObjOffset.*|__dummy")
_RANGE = re.compile(r"Rg.+|~r_\d+")
_BY_GUROBI = "LP format - for model browsing"


@dataclass
class _Parser:
    path: Path
    listing: Listing = field(default_factory=Listing)
    #: The line of each label. Gurobi lets labels repeat; in any other file that is a mistake.
    labels: dict[str, int] | None = None
    sets: list[tuple[str | None, int, list[str], int]] = field(default_factory=list)
    semi: list[str] = field(default_factory=list)

    def variable(self, name: str, line: int) -> Variable:
        if name not in self.listing.variables:
            self.listing.variables[name] = Variable(line=line)
        return self.listing.variables[name]

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {problem}")

    def expression(self, tokens: Tokens, only_line: int | None = None, squares: bool = False) -> Terms:
        """Read a sum, which may be empty. Its constant has the key ``()``."""
        terms: Terms = defaultdict(float)
        items, lines, variables = tokens.items, tokens.lines, self.listing.variables
        first = tokens.at
        while only_line is None or lines[tokens.at] == only_line:
            kind = items[tokens.at][0]
            if kind not in ("+", "-") and (tokens.at > first or kind not in (NUMBER, NAME, "[")):
                break
            factor, numbered = float(tokens.sign()), tokens.kind() == NUMBER
            if numbered:
                factor *= items[tokens.at][1]  # type: ignore[operator]
                tokens.at += 1
            kind, name = items[tokens.at]
            follows = only_line is None or lines[tokens.at] == only_line
            if kind == NAME and tokens.kind(1) != ":" and (follows or not numbered):
                if name not in variables:
                    self.variable(str(name), lines[tokens.at])
                tokens.at += 1
                terms[self.product(tokens, str(name)) if squares else (name,)] += factor
            elif kind == "[" and not squares and (follows or not numbered):
                tokens.at += 1
                inner = self.expression(tokens, squares=True)
                tokens.take("]", "+, - or ]")
                divisor = tokens.number("2") if tokens.skip("/") else 1
                if divisor not in (1, 2):
                    raise self.error(lines[tokens.at - 1], f"a bracket is divided by 2, not by {divisor:g}.")
                for key, value in inner.items():
                    terms[key] += factor * value / divisor
            elif numbered and not squares:
                terms[()] += factor
                continue
            else:
                raise tokens.error("a variable" if squares else "a number or a variable")
            if not abs(factor) < 1e140:
                raise self.error(lines[tokens.at - 1], "a coefficient must be finite, and below 1e140.")
        return terms

    def product(self, tokens: Tokens, name: str) -> tuple[str, str]:
        if tokens.skip("*"):
            other = tokens.take(NAME, "a variable")
            self.variable(other, tokens.line)
            return (name, other) if name < other else (other, name)
        tokens.take("^", "* or ^ 2, since brackets hold products")
        if tokens.items[tokens.at] != (NUMBER, 2):
            raise tokens.error("the exponent 2")
        tokens.at += 1
        return name, name

    def objective(self, tokens: Tokens) -> None:
        tokens.label()
        line, self.listing.objective = tokens.line, self.expression(tokens)
        if not math.isfinite(self.listing.objective.get((), 0)):
            raise self.error(line, "the objective's constant must be finite.")
        tokens.take(END, "+, - or the next section. There can be one objective only")

    def comparison(self, tokens: Tokens, label: str | None) -> Row:
        """Read ``sum <= sum`` with any relation, or ``number <= sum <= number``."""
        line, left = tokens.line, self.expression(tokens)
        relation = self.relation(tokens)
        starts_range = list(left) == [()]
        # A row ends with the line that has its right side, since the next one needs no label.
        right = self.expression(tokens, None if starts_range and tokens.kind(1) != END else tokens.line)
        if not right:
            raise tokens.error("a number")
        terms = {key: left.get(key, 0) - right.get(key, 0) for key in (*left, *right) if key}
        low, high = _limits(relation, right.get((), 0) - left.get((), 0))
        if starts_range and tokens.kind() == relation != "=":
            tokens.at += 1
            other = _limits(relation, tokens.number("a number") - right.get((), 0))
            terms, low, high = (
                {key: -value for key, value in terms.items()},
                max(-high, other[0]),
                min(-low, other[1]),
            )
        elif right.keys() - {()} and tokens.kind() in ("+", "-"):
            raise tokens.error("a label, since this line may also continue the right side above it")
        if math.isnan(low) or math.isnan(high) or low == math.inf or high == -math.inf:
            raise self.error(line, "no sum can meet this infinite bound.")
        return Row(label, terms, low, high)

    def relation(self, tokens: Tokens) -> str:
        if tokens.kind() not in _RELATIONS:
            raise tokens.error("+, -, <=, >= or =")
        tokens.at += 1
        return tokens.kind(-1)

    def rows(self, tokens: Tokens) -> None:
        while tokens.kind() != END:
            line, label = tokens.line, tokens.label()
            if self.labels is not None and label and self.labels.setdefault(label, line) != line:
                raise self.error(line, f"line {self.labels[label]} has the same label, {label!r}.")
            row = self.comparison(tokens, label)
            if (both_ways := tokens.skip("<->")) or tokens.skip("->"):
                row = self.indicated(row, self.comparison(tokens, label), line)
                self.listing.rows += [self.converse(row, line)] if both_ways else []
            if tokens.kind() != END and tokens.line == tokens.lines[tokens.at - 1] and tokens.kind(1) != ":":
                raise tokens.error("the end of the row")
            self.listing.rows.append(row)

    def indicated(self, condition: Row, row: Row, line: int) -> Row:
        (key, factor), *others = condition.terms.items() or [((), 0)]
        is_bit = len(key) == 1 and self.listing.variables[key[0]].kind == BINARY
        if others or not is_bit or factor != 1 or (condition.low, condition.high) not in ((0, 0), (1, 1)):
            raise self.error(line, "before -> there must be a binary variable, = 0 or = 1.")
        if any(len(own) > 1 for own in row.terms):
            raise self.error(line, "the row after -> must be linear.")
        return replace(row, only_if=(key[0], int(condition.low)))

    def converse(self, row: Row, line: int) -> Row:
        """Return that a row fails where its indicator is off, which whole numbers do by 1 or more."""
        assert row.only_if is not None
        bit, on = row.only_if
        if any(value % 1 for value in row.terms.values()) or (row.low == row.high and row.low % 1):
            raise self.error(line, "the row after <-> must have whole numbers.")
        if row.low == row.high:  # the square of its miss is at least 1, unless the indicator is on
            terms: Terms = defaultdict(float, {(bit,): 1 if on else -1})
            for (one, first), (other, second) in product([*row.terms.items(), ((), -row.low)], repeat=2):
                terms[tuple(sorted(one + other))] += first * second
            return Row(row.label, terms, on, math.inf)
        if math.isfinite(row.low) == math.isfinite(row.high):
            raise self.error(line, "the row after <-> must have one bound.")
        above = math.isfinite(row.high)
        low, high = (math.floor(row.high) + 1, math.inf) if above else (-math.inf, math.ceil(row.low) - 1)
        return replace(row, low=low, high=high, only_if=(bit, 1 - on))

    def bounds(self, tokens: Tokens) -> None:
        while tokens.kind() != END:
            line, stated = tokens.line, []
            if tokens.kind() != NAME:
                value = tokens.number("a variable or its bound")
                stated.append(({"<=": ">=", ">=": "<=", "=": "="}[self.relation(tokens)], value))
            variable = self.variable(tokens.take(NAME, "a variable"), line)
            if not stated and str(tokens.items[tokens.at][1]).lower() == "free":
                tokens.at += 1
                stated = [("<=", math.inf), (">=", -math.inf)]
            elif tokens.kind() in _RELATIONS or not stated:
                stated.append((self.relation(tokens), tokens.number("a number")))
            if len(stated) == 2 and {stated[0][0], stated[1][0]} != {"<=", ">="}:
                raise self.error(line, "two bounds must be a lower and an upper one.")
            for relation, value in stated:
                low, high = _limits(relation, value)
                variable.low = variable.low if relation == "<=" else low
                variable.high = variable.high if relation == ">=" else high
            variable.line = line

    def declare(self, section: Section) -> None:
        for line, names in section.words:
            for name in names:
                if re.fullmatch(r"[-+*^/<>=\d.]+|.*:", name):
                    raise self.error(line, f"expected the name of a variable, got {name[:40]!r}.")
                variable = self.variable(name, line)
                if section.kind == "semi":
                    self.semi.append(name)
                elif variable.kind != BINARY:
                    variable.kind = BINARY if section.kind == "binary" else INTEGER

    def special_ordered_sets(self, tokens: Tokens) -> None:
        while tokens.kind() != END:
            line, label = tokens.line, tokens.label()
            order = str(tokens.items[tokens.at][1]).upper()
            if order not in ("S1", "S2"):
                raise tokens.error("S1 or S2")
            tokens.at += 1
            tokens.take("::", "::")
            members: dict[float, str] = {}
            while tokens.kind(1) == ":" and tokens.kind(2) != NAME:
                name = tokens.take(NAME, "a variable")
                self.variable(name, tokens.line)
                tokens.at += 1
                weight = tokens.number("the member's weight")
                if name in members.values() or (weight in members and order == "S2"):
                    raise self.error(line, f"the member {name!r}, or its weight, stands twice in the set.")
                members[weight if order == "S2" else len(members)] = name
            self.sets.append((label, int(order[1]), [members[weight] for weight in sorted(members)], line))

    def finish(self) -> Listing:
        """State in plain rows what needed all sections to be known."""
        variables, rows = self.listing.variables, self.listing.rows
        for name, variable in variables.items():
            if variable.kind == BINARY:
                variable.low, variable.high = max(variable.low, 0), min(variable.high, 1)
            if not variable.low <= variable.high or math.inf in (variable.low, -variable.high):
                raise self.error(
                    variable.line, f"{name!r} must be from {variable.low:g} to {variable.high:g}."
                )
        for name in self.semi:  # 0, or within its bounds
            variable = variables[name]
            if edge := max(variable.low, 0) + min(variable.high, 0):
                variable.low, variable.high = min(variable.low, 0), max(variable.high, 0)
                rows.append(Row(("semi", name), {(name, name): 1, (name,): -edge}, 0, math.inf))
        for label, order, names, line in self.sets:
            if order == 1 and all((variables[name].low, variables[name].high) == (0, 1) for name in names):
                rows.append(Row(label or "sos", {(name,): 1 for name in names}, -math.inf, 1))
                continue
            if len(names) ** 2 > 2 * _MOST_SOS_PAIRS:
                raise self.error(line, f"this set forbids more than {_MOST_SOS_PAIRS:,} pairs.")
            apart = (pair for pair in combinations(range(len(names)), 2) if pair[1] - pair[0] >= order)
            rows += [Row(label or "sos", {(names[one], names[other]): 1}, 0, 0) for one, other in apart]
        self._absorb_ranges()
        self.listing.unreported = {name for name in variables if _CONSTANT.fullmatch(str(name))}
        return self.listing

    def _absorb_ranges(self) -> None:
        """Gurobi and CPLEX write a range as an equality with a continuous slack."""
        variables, rows = self.listing.variables, self.listing.rows
        slacks = {
            name for name, own in variables.items() if own.is_continuous and _RANGE.fullmatch(str(name))
        }
        if not slacks:
            return
        everything = (self.listing.objective, *(row.terms for row in rows))
        uses = Counter(name for terms in everything for key in terms if terms[key] for name in key)
        for at, row in enumerate(rows):
            for key in [key for key in row.terms if len(key) == 1 and key[0] in slacks and uses[key[0]] == 1]:
                if row.terms[key] and row.only_if is None:
                    slack, factor = variables.pop(key[0]), row.terms.pop(key)
                    least, most = sorted((factor * slack.low, factor * slack.high))
                    rows[at] = row = replace(row, low=row.low - most, high=row.high - least)


def _limits(relation: str, value: float) -> tuple[float, float]:
    value = math.copysign(math.inf, value) if abs(value) >= _ENDLESS else value
    return -math.inf if relation == "<=" else value, math.inf if relation == ">=" else value


def read(path: Path, _options: FormatOptions) -> Listing:
    text = read_text(path)
    parser, parts = (
        _Parser(path, labels=None if _BY_GUROBI in text[:1000] else {}),
        list(sections(path, text)),
    )
    for section in parts:
        if section.kind in ("binary", "integer", "semi"):
            parser.declare(section)
    declared = set(map(str, parser.listing.variables))
    rules = {"rows": parser.rows, "bounds": parser.bounds, "sos": parser.special_ordered_sets}
    rules |= dict.fromkeys(("minimize", "maximize"), parser.objective)
    for section in parts:
        if section.kind in rules:
            rules[section.kind](Tokens(path, section, declared))
    parser.listing.maximizing, parser.listing.source = parts[0].kind == "maximize", str(path)
    return parser.finish()
