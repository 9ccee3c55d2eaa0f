"""The one-place changes that resemble real bugs. Each function yields what one node could become."""

import re
from collections.abc import Callable, Iterator

import libcst as cst
from libcst import matchers as m

type Change = tuple[str, cst.CSTNode | cst.FlattenSentinel[cst.BaseStatement]]
"""The kind of bug, and what takes the node's place."""

_BOUNDARIES: dict[type[cst.BaseCompOp], Callable[[], cst.BaseCompOp]] = {
    cst.LessThan: cst.LessThanEqual,
    cst.LessThanEqual: cst.LessThan,
    cst.GreaterThan: cst.GreaterThanEqual,
    cst.GreaterThanEqual: cst.GreaterThan,
}
_OPPOSITES: dict[type[cst.BaseCompOp], Callable[[], cst.BaseCompOp]] = {
    cst.Equal: cst.NotEqual,
    cst.NotEqual: cst.Equal,
    cst.In: cst.NotIn,
    cst.NotIn: cst.In,
}
_PAIRS = {"min": "max", "any": "all", "asc": "desc", "and_": "or_", "in_": "not_in", "is_": "is_not"}
_SWAPS = _PAIRS | {second: first for first, second in _PAIRS.items()}
_CLAUSES = {"where", "order_by", "limit", "offset", "distinct"}
_NORMALISERS = {"strip", "lstrip", "rstrip", "lower", "casefold"}
_CONDITION = r"[\w.]+ (?:[<>!]?=|[<>]|IS(?: NOT)?) [\w.:']+(?![\w.:'({])"
_SQL = (
    ("dropped SQL clause", rf"(?<= AND ){_CONDITION}|(?<=WHERE ){_CONDITION}|(?<=^.AND ){_CONDITION}", "1 = 1"),
    ("dropped SQL clause", r"ORDER BY [\w., ]+?(?= LIMIT|\)| ?[\"']?$)", ""),
    ("swapped", r" DESC\b", " ASC"),
    ("swapped", r" ASC\b", " DESC"),
    ("off by one", r"(?<=\w [<>])=(?= :)", ""),
    ("off by one", r"(?<=\w [<>])(?= :)", "="),
)


def changes_of(node: cst.CSTNode) -> Iterator[Change]:
    match node:
        case cst.If(test=test) | cst.IfExp(test=test) | cst.CompIf(test=test):
            yield "negated condition", node.with_changes(test=_negated(test))
            yield "dropped condition", node.with_changes(test=cst.Name(str(isinstance(node, cst.CompIf))))
        case cst.ComparisonTarget(operator=operator) if type(operator) in _BOUNDARIES:
            yield "off by one", node.with_changes(operator=_BOUNDARIES[type(operator)]())
        case cst.ComparisonTarget(operator=operator) if type(operator) in _OPPOSITES:
            yield "negated condition", node.with_changes(operator=_OPPOSITES[type(operator)]())
        case cst.BooleanOperation(left=left, operator=operator, right=right):
            other = cst.Or if isinstance(operator, cst.And) else cst.And
            swapped = other(whitespace_before=operator.whitespace_before, whitespace_after=operator.whitespace_after)
            yield "swapped", node.with_changes(operator=swapped)
            yield from (("dropped conjunct", _parenthesised(side)) for side in (left, right))
        case cst.BinaryOperation(left=left, operator=cst.Add() | cst.Subtract(), right=cst.Integer()):
            yield "off by one", _parenthesised(left)
        case cst.UnaryOperation(operator=cst.Minus(), expression=cst.Name() | cst.Attribute() | cst.Subscript()):
            yield "swapped", node.expression
        case cst.Integer(evaluated_value=value):
            yield from (("changed constant", cst.Integer(str(n))) for n in sorted({value + 1, value // 2} - {value}))
        case cst.Float(evaluated_value=value):
            yield "changed constant", cst.Float(repr(value * 2 or 1.0))
        case cst.Name(value="True" | "False"):
            yield "changed constant", cst.Name(str(node.value == "False"))
        case cst.SimpleString(value=text) | cst.FormattedStringText(value=text):
            for kind, pattern, new in _SQL:
                for found in re.finditer(pattern, text):
                    yield kind, node.with_changes(value=text[: found.start()] + new + text[found.end() :])
        case cst.Call():
            yield from _changed_calls(node)
        case cst.SimpleStatementLine(body=[statement]):
            if _can_be_dropped(statement):
                yield "dropped statement", node.with_changes(body=[cst.Pass()])
            if isinstance(statement, cst.Continue):
                yield "early return", node.with_changes(body=[cst.Break()])


def dropped_keywords(call: cst.Call, is_required: Callable[[str, str], bool]) -> Iterator[Change]:
    """Leaves required arguments alone: a type checker finds those bugs."""
    for argument in call.args:
        if argument.keyword and not is_required(_callee(call), argument.keyword.value):
            yield "dropped keyword", _without(call, argument)


def early_return(statement: cst.BaseStatement) -> Change:
    return "early return", cst.FlattenSentinel([cst.SimpleStatementLine([cst.Return()]), statement])


def _changed_calls(call: cst.Call) -> Iterator[Change]:
    name, function = _callee(call), call.func
    if name in _SWAPS:
        other = cst.Name(_SWAPS[name])
        renamed = function.with_changes(attr=other) if isinstance(function, cst.Attribute) else other
        yield "swapped", call.with_changes(func=renamed)
    if isinstance(function, cst.Attribute) and name in _CLAUSES | _NORMALISERS:
        yield "dropped SQL clause" if name in _CLAUSES else "dropped call", _parenthesised(function.value)
    if name in ("where", "and_", "order_by") and len(call.args) > 1:
        yield from (("dropped SQL clause", _without(call, argument)) for argument in call.args)
    if name in ("sorted", "reversed") and call.args:
        yield "dropped call", call.with_changes(func=cst.Name("list"), args=[cst.Arg(call.args[0].value)])
    if name in ("sorted", "sort") and not any(each.keyword and each.keyword.value == "reverse" for each in call.args):
        backwards = cst.Arg(cst.Name("True"), keyword=cst.Name("reverse"))
        yield "swapped", call.with_changes(args=[*call.args, backwards])


def _can_be_dropped(statement: cst.BaseSmallStatement) -> bool:
    """A name's first assignment stays, as any linter reports its loss."""
    match statement:
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Name(value=name))], value=value):
            return bool(m.findall(value, m.Name(name) & ~m.MatchIfTrue(lambda node: node in _labels(value))))
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Subscript())]):
            return True
        case cst.Expr(value=cst.Call() | cst.Await()) | cst.AugAssign() | cst.Continue() | cst.Break() | cst.Raise():
            return True
    return False


def _labels(node: cst.CSTNode) -> list[cst.CSTNode | None]:
    """The names in it that read no variable: attributes and keywords."""
    own = [node.attr] if isinstance(node, cst.Attribute) else [node.keyword] if isinstance(node, cst.Arg) else []
    return [*own, *(label for child in node.children for label in _labels(child))]


def _callee(call: cst.Call) -> str:
    name = call.func.attr if isinstance(call.func, cst.Attribute) else call.func
    return name.value if isinstance(name, cst.Name) else ""


def _without(call: cst.Call, argument: cst.Arg) -> cst.Call:
    kept = [each for each in call.args if each is not argument]
    if kept and argument is call.args[-1]:
        kept[-1] = kept[-1].with_changes(comma=argument.comma, whitespace_after_arg=argument.whitespace_after_arg)
    return call.with_changes(args=kept)


def _negated(test: cst.BaseExpression) -> cst.BaseExpression:
    return cst.UnaryOperation(cst.Not(), _parenthesised(test))


def _parenthesised(node: cst.BaseExpression) -> cst.BaseExpression:
    return node if node.lpar else node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
