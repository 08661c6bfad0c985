"""The lines of `given`: shapes, definitions, models and hypotheses."""

import re

from derive import terms
from derive.errors import DeriveError, ReadError, ShapeError
from derive.reader import claims, limits, properties, symbols
from derive.reader.macros import Token, define_macros
from derive.reader.meaning import interpret, settle
from derive.reader.names import UndeclaredError, is_declared, is_function, lookup
from derive.reader.parser import parse
from derive.reader.properties import give
from derive.reader.scope import Scope
from derive.reader.tokens import SIGNS, joined, split, tokenize
from derive.terms import (
    ONE,
    SCALAR,
    Context,
    Definition,
    Model,
    Moments,
    Shape,
    Term,
    head,
    make,
    shape,
)

_LAYOUT = re.compile(r"\s*layout\s*:\s*(.*?)(?: layout)?[\s.]*", re.IGNORECASE | re.DOTALL)
_SETS = {
    **dict.fromkeys(["R", "R^1"], ()),
    **dict.fromkeys(["R_+", "R^+", "R_++", "R^++", "R_>0", r"(0,\infty)"], ("positive",)),
    **dict.fromkeys([r"R_\ge0", r"[0,\infty)"], ("nonnegative",)),
    **dict.fromkeys(["N", "Z_+", "Z^+", "N_+", "N^+"], ("positive", "integer")),
    "Z": ("integer",),
}
_SIGN_PROPERTIES = {
    "gt": "positive",
    "ge": "nonnegative",
    "succ": "positive definite",
    "succeq": "positive semidefinite",
}


def declare(line: str, context: Context) -> None:
    """Add one line to a context. A line with a fault leaves the context as it was."""
    draft = context.copy()
    add_line(line, draft)
    vars(context).update(vars(draft))


def add_line(line: str, context: Context) -> None:
    try:
        limits.LENGTH.check(len(line))
        _line(define_macros(line, context.macros), context)
    except DeriveError as error:
        if not error.place:
            error.cause += f" (in `{' '.join(line.split())[:200]}`)"
        raise


def _line(line: str, context: Context) -> None:
    if layout := _LAYOUT.fullmatch(line):
        if layout[1].lower() not in ("numerator", "denominator"):
            raise ReadError("the layout is `numerator` or `denominator`")
        context.layout = layout[1].lower()
        return
    tokens = [] if line.lstrip()[:1] in "#%" else tokenize(line, context.macros)
    if not tokens:
        return
    sides, signs = split(tokens, {*SIGNS, ":"})
    if not signs:
        raise ReadError(
            "this is no declaration; write `name: shape`, `name := formula`, a model or an equation"
        )
    sign, left = signs[0].text, sides[0]
    right = tokens[len(left) + 1 :]
    if not left or not right:
        raise ReadError(f"`{sign}` needs something on each side")
    right, index = _take_range(right, context)
    if sign in (":", r"\in"):
        for name in split(left, (",",))[0]:
            _shape_line(name, right, index, context)
    elif sign == ":=" or (sign == "=" and len(signs) == 1 and _is_new(left, context)):
        _definition(left, right, index, context)
    elif sign == "=:":
        _definition(right, left, index, context)
    elif sign == r"\sim":
        _model(left, right, context)
    else:
        _hypothesis([*left, signs[0], *right], context)


def _take_range(tokens: list[Token], context: Context) -> tuple[list[Token], Term | None]:
    """The tokens before `for i = 1..m`, and that index."""
    for place, token in enumerate(tokens[:-2]):
        follows = tokens[place - 1].text in (",", "for", "all", "each", r"\forall") and place
        if (
            follows
            and token.text.isalpha()
            and tokens[place + 1].text in ("=", "in", r"\in")
            and token.text != "index"
        ):
            index = symbols.introduce_index(
                context, token.text, symbols.read_range(tokens[place + 2 :], context)
            )
            while place and tokens[place - 1].text in (",", "for", "all", "each", r"\forall"):
                place -= 1
            return tokens[:place], index
    return tokens, None


def _read(
    tokens: list[Token], context: Context, like: Shape | None = None, free_indices: bool = False
) -> Term:
    term = interpret(parse(tokens, context), context, like, free_indices)
    if head(term) in terms.CLAIMS:
        raise ReadError("a relation stands where a value is needed")
    return term


def _is_new(tokens: list[Token], context: Context) -> bool:
    name = symbols.plain_name(tokens)
    if name is None or name[0].isdigit() or re.search("['^]", name.removesuffix("^*")):
        return False
    try:
        return isinstance(_read(tokens, context.copy(), free_indices=True), type(None))
    except UndeclaredError:
        return True


def _phrase(tokens: list[Token]) -> str:
    return " ".join(token.text for token in tokens if token.text not in "-{}").lower()


def _shape_line(left: list[Token], right: list[Token], index: Term | None, context: Context) -> None:
    if not right:
        raise ReadError("a shape is missing, such as `n` or `m x n`")
    if right[0].text.lower() == "index" or (
        joined(right).startswith((r"\{1,", "1\\dots")) and r"\dots" in joined(right)
    ):
        count = symbols.read_range(right[2:] if right[0].text.isalpha() else right, context)
        symbols.introduce_index(context, symbols.name_of(left)[0], count)
        return
    first, *items = [item for item in split(right, (",", ";"))[0] if item] or [right]
    size, stated = None, _SETS.get(joined(first))
    if stated is not None and (first[0].font or len(first) > 1 or first[0].text == "R"):
        size = SCALAR
    elif len(mapping := split(first, (r"\to",))[0]) == 2:
        domain, size = (
            SCALAR if joined(side) == "R" else symbols.read_shape(side, context) for side in mapping
        )
        function = symbols.introduce(context, *symbols.name_of(left), size)
        context.functions[function] = (terms.fresh("x", terms.zero(domain), *context.symbols.values()),)
        return
    else:
        stated = ()
        # The shape ends where a word starts: `n x n symmetric`.
        end = next(
            (
                at
                for at, token in enumerate(first)
                if _is_prose(token.text, context) and not (at and first[at - 1].text in "_{")
            ),
            len(first),
        )
        size = symbols.read_shape(first[:end], context) if end else None
        items = [first[end:], *items] if first[end:] else items
    term = _subject(left, size, items, index, context)
    give(context, term, *(stated or ()))
    _attributes(term, items, context)


def _is_prose(word: str, context: Context) -> bool:
    if len(word) < 2 or not word.isalpha() or word in context.symbols or word == "by":
        return False
    return len(word) > 4 or word.lower() in (
        "pd",
        "psd",
        "spd",
        "all",
        "full",
        "rank",
        "real",
        "non",
        "mean",
        "ones",
        "size",
        "with",
    )


def _subject(
    left: list[Token], size: Shape | None, items: list[list[Token]], index: Term | None, context: Context
) -> Term:
    """The term that a line gives a shape or properties."""
    name, font = symbols.name_of(left)
    phrases = [_phrase(item) for item in items]
    is_scalar = any({"scalar", "real", "integer", "number"} & set(phrase.split()) for phrase in phrases)
    if size is None and not is_scalar:
        try:
            return _read(left, context)
        except UndeclaredError:
            stated = [
                name
                for phrase in phrases
                if phrase not in ("unknown", "random")
                for name in properties.properties_in(phrase, ONE)
            ]
            if set(stated) - {"positive", "nonnegative", "integer"} or {"vector", "matrix"} & set(phrases):
                raise UndeclaredError(name) from None
    size = size or SCALAR
    if index is not None:
        member = symbols.without_index(left, index.name)
        if member is None:
            raise ReadError(f"the name of a family needs its index, as in `x_{index}`")
        return symbols.introduce_family(context, *symbols.name_of(member), size, context.indices[index])
    if name.endswith("^2") and size == SCALAR:
        term = symbols.introduce(context, name[:-2], font, SCALAR)
        context.declare(term, "positive")
        return term
    if name in ("I", "1") and ("identity" if name == "I" else "all ones") in phrases:
        term = terms.identity(size[0]) if name == "I" and size[0] == size[1] else terms.ones(size)
        context.spellings[name, font] = context.spellings[name, ""] = term
        return term
    if signature := _signature(left, context):
        function = symbols.introduce(context, *signature[0], size)
        context.functions[function] = signature[1]
        return function
    return symbols.introduce(context, name, font, size)


def _signature(tokens: list[Token], context: Context) -> tuple[tuple[str, str], tuple[Term, ...]] | None:
    """The name and parameters in `L(w, b)`. A parameter that is not declared is a scalar."""
    start = next(
        (
            at
            for at, token in enumerate(tokens)
            if token.text == "(" and at and tokens[at - 1].text not in "{^"
        ),
        0,
    )
    if not start or tokens[-1].text != ")" or not symbols.plain_name(tokens[:start]):
        return None
    name = symbols.name_of(tokens[:start])
    written = split(tokens[start + 1 : -1], (",", ";"))[0]
    old = context.spellings.get(name)
    if not all(part and symbols.plain_name(part) for part in written) or (
        old is not None and not is_function(context, old)
    ):
        return None
    parameters = []
    for text, font in map(symbols.name_of, written):
        text = text.removesuffix("^2") if not is_declared(context, text, font) else text
        parameter = lookup(context, text, font)
        parameters.append(symbols.introduce(context, text, font, SCALAR) if parameter is None else parameter)
    is_plain = all(head(parameter) == "symbol" for parameter in parameters) and len(set(parameters)) == len(
        written
    )
    is_other = old is not None and tuple(parameters) != context.functions.get(
        old, context.definitions[old].parameters if old in context.definitions else ()
    )
    has_square = any(
        symbols.name_of(part)[0] != parameter.name and joined(part).endswith("^2")
        for part, parameter in zip(written, parameters)
        if is_plain
    )
    return (name, tuple(parameters)) if is_plain and not is_other and not has_square else None


def _attributes(term: Term, items: list[list[Token]], context: Context) -> None:
    is_listing = False  # whether a bare name goes on from `independent of`
    for item in items:
        item = item[item[0].text in ("with", "and") :] or item
        word, phrase = item[0].text.lower(), _phrase(item)
        if word in ("mean", "covariance", "variance", "cov", "var") and len(item) > 1:
            key = "mean" if word == "mean" else "covariance"
            value = _moment(term, key, item[1 + (item[1].text in "=:") :], context)
            _make_random(term, context, **{key: value})
        elif phrase.startswith("independent of") or (
            is_listing and symbols.plain_name(item) and not _is_prose(word, context)
        ):
            for name in split(item[2:] if word == "independent" else item, ("and",))[0]:
                _make_random(term, context)
                other = _read(name, context)
                _make_random(other, context)
                _make_random(term, context, independent_of=(*context.random[term].independent_of, other))
            is_listing = True
        elif phrase in ("random", "random vector", "random variable", "zero mean"):
            _make_random(term, context, **{"mean": terms.zero(shape(term))} if word == "zero" else {})
        elif phrase == "unknown":
            context.unknowns += [term] * (term not in context.unknowns)
        elif phrase in ("idempotent", "skew symmetric", "antisymmetric", "orthonormal rows", "unit norm"):
            context.hypotheses.append(_equation(phrase, term))
        elif item[0].text in (">", r"\ge") and joined(item[1:]) == "0":
            give(context, term, "positive" if word == ">" else "nonnegative")
        elif head(term) not in ("identity", "ones"):
            give(context, term, *properties.properties_in(phrase, term))


def _equation(phrase: str, term: Term) -> Term:
    flipped = terms.transpose(term)
    if phrase == "idempotent":
        return terms.eq(terms.mul(term, term), term)
    if phrase == "unit norm":
        return terms.eq(terms.mul(flipped, term), ONE)
    if phrase == "orthonormal rows":
        return terms.eq(terms.mul(term, flipped), terms.identity(shape(term)[0]))
    return terms.eq(flipped, terms.neg(term))


def _make_random(term: Term, context: Context, **moments: Term) -> None:
    if head(term) != "symbol":
        raise ReadError("only a symbol can be declared random")
    context.random[term] = Moments(**{**vars(context.random.get(term, Moments())), **moments})


def _moment(term: Term, key: str, tokens: list[Token], context: Context) -> Term:
    """A mean or a covariance. A new name is declared by this use."""
    size = shape(term) if key == "mean" else (terms.length(term),) * 2
    if _is_new(tokens, context) if joined(tokens)[:1] != "I" else False:
        symbols.introduce(context, *symbols.name_of(tokens), size)
    value = _read(tokens, context, size)
    if shape(value) != size:
        raise ReadError(f"the {key} must be {terms.describe(size)}, not {terms.describe(shape(value))}")
    if key == "covariance" and head(value) == "symbol" and value not in context.definitions:
        give(context, value, "positive semidefinite")
    return value


def _definition(left: list[Token], right: list[Token], index: Term | None, context: Context) -> None:
    known = set(context.symbols)
    name, parameters = _signature(left, context) or (symbols.name_of(left), ())
    old = lookup(context, *name)
    try:
        is_indexed = any(symbols.without_index(left, letter) for letter in "ijk")
        body = _read(right, context, None if old is None else shape(old), is_indexed)
    except ShapeError as error:
        if new := [parameter.name for parameter in parameters if parameter.name not in known]:
            raise UndeclaredError(new[0]) from error
        raise
    for index in terms.free_symbols(body):
        if index in context.indices and (member := symbols.without_index(left, index.name)):
            context.indexed[symbols.name_of(member)[0]] = Definition((index,), body), context.indices[index]
            return
    if name[0].endswith("^2") and is_declared(context, name[0][:-2]):
        context.hypotheses.append(terms.eq(_read(left, context), body))
        return
    is_same = (
        old is not None
        and shape(old) == shape(body)
        and head(old) == "symbol"
        and not terms.depends_on(body, old)
    )
    symbol = old if is_same else symbols.introduce(context, *name, shape(body))
    if terms.depends_on(body, symbol) or terms.depends_on(context.unfold(body), symbol):
        raise ReadError(f"`{name[0]}` is defined by itself; give the new value another name")
    if context.definitions.get(symbol, new := Definition(parameters, body)) != new:
        raise ReadError(f"`{name[0]}` is already defined as something else; use another name")
    if any(symbol in shape(term) for term in context.symbols.values()):
        context.hypotheses.append(terms.eq(symbol, body))
    else:
        context.functions.pop(symbol, None)
        context.define(symbol, body, parameters)


def _model(left: list[Token], right: list[Token], context: Context) -> None:
    left = split(left, ("|", r"\mid"))[0][0]
    right = [token for token in right if token.text not in ("iid", "independently", "independent")]
    tree = parse(right[:-1] if right and right[-1].text == "," else right, context)
    if tree.kind != "distribution":
        raise ReadError(
            "`~` needs a distribution after it: "
            + ", ".join(e.names[0] for e in terms.DISTRIBUTIONS.values())
        )
    variable = None if _is_new(left, context) else _read(left, context, free_indices=True)

    def law(scope: Scope) -> Term:
        if variable is None or not variable.is_Matrix or tree.text in ("normal", "categorical"):
            return claims.law_of(scope, tree, variable)
        index = terms.fresh(
            "i",
            ONE,
            *(s for s in context.symbols.values() if context.indices.get(s) != terms.length(variable)),
        )
        symbols.introduce_index(context, index.name, terms.length(variable))
        values = [scope.term(item) for item in tree.args[0].args]
        return claims.distribution_of(
            tree.text, [make("entry", v, index) if v.is_Matrix else v for v in values]
        )

    distribution = settle(law, tree, context, free_indices=True)
    if variable is None:
        variable = _new_draw(left, shape(distribution), context)
    elif variable.is_Matrix and not distribution.is_Matrix:
        variable = make(
            "entry",
            variable,
            next(i for i, size in reversed(context.indices.items()) if size == terms.length(variable)),
        )
    terms.eq(variable, distribution)
    index = variable.args[1] if head(variable) in ("entry", "row") and len(variable.args) == 2 else None
    if head(variable if index is None else variable.args[0]) != "symbol" or (
        index is not None and index not in context.indices
    ):
        raise ReadError("a model is about a symbol, or each entry or row of one")
    model, drawn = Model(variable, distribution, index), terms.free_symbols(variable)[0]
    if terms.depends_on(context.unfold(distribution), drawn):
        raise ReadError(f"the distribution of `{drawn}` depends on itself")
    if any(other != model and terms.free_symbols(other.variable)[0] == drawn for other in context.models):
        raise ReadError(f"`{drawn}` already has another distribution")
    context.models += [model] * (model not in context.models)


def _new_draw(left: list[Token], size: Shape, context: Context) -> Term:
    for index, count in context.indices.items():
        if member := symbols.without_index(left, index.name):
            symbols.introduce_family(context, *symbols.name_of(member), size, count)
            return _read(left, context)
    if any(symbols.without_index(left, letter) for letter in "ij"):
        raise ReadError("say how far the index runs, as in `, for i = 1..m`")
    return symbols.introduce(context, *symbols.name_of(left), size)


def _hypothesis(tokens: list[Token], context: Context) -> None:
    sides, signs = split(tokens)
    if len(signs) == 1 and len(names := split(sides[0], (",",))[0]) > 1 and all(names):
        for name in names:
            _hypothesis([*name, *signs, *sides[1]], context)
        return
    if any(sign.text != "=" for sign in signs) and any(
        re.fullmatch(r"-?[\d.]+", joined(side)) for side in sides
    ):
        for side in sides:  # a bound on a new name declares a scalar
            name = symbols.plain_name(side) or "1"
            bare = name.removesuffix("^2")
            if (
                not name[0].isdigit()
                and not is_declared(context, name)
                and _is_new(side if bare == name else side[: [t.text for t in side].index("^")], context)
            ):
                symbols.introduce(context, bare, symbols.name_of(side)[1], SCALAR)
    if len(signs) == 1 and signs[0].text == r"\ne" and joined(sides[1]) == "0":
        term = _read(sides[0], context)
        term = term.args[0] if head(term) == "det" else term
        if (
            head(term) == "symbol"
            and term.is_Matrix
            and ONE not in shape(term)
            and joined(sides[0]) == joined(sides[0][:1])
        ):
            raise ReadError("`≠ 0` of a matrix is not supported; state its rank")
        give(context, term, "full column rank" if shape(term)[0] != shape(term)[1] else "invertible")
        return
    if len(signs) == 1 and signs[0].text in (">", r"\ge") and joined(sides[1]) == "0":
        term = _read(sides[0], context)
        if term.is_Matrix and ONE not in shape(term):
            raise ReadError(
                "this may speak of entries or mean definite; write `positive entries` or `positive definite`"
            )
    claim = interpret(parse(tokens, context), context, free_indices=True)
    for link in claim.args if head(claim) == "all" else [claim]:
        assume(link, context)


def assume(claim: Term, context: Context) -> None:
    """Record a claim, as a property where it is one."""
    name, (left, right, *_) = head(claim), claim.args
    if name in _SIGN_PROPERTIES and terms.is_zero(right):
        if (
            head(left) == "pow"
            and left.args[1] == 2
            and head(left.args[0]) == "symbol"
            and not left.is_Matrix
        ) or (
            head(left) in ("entry", "row")
            and all(index in context.indices for index in left.args[1:])
            and len(set(left.args)) == len(left.args)
        ):
            left = left.args[0]
        give(context, left, _SIGN_PROPERTIES[name])
        if head(left) == "symbol" and left not in context.definitions:
            return
    if name == "eq" and head(left) == "rank" and right in shape(left.args[0]):
        give(
            context,
            left.args[0],
            *(
                ["full column rank"] * (right == shape(left.args[0])[1])
                + ["full row rank"] * (right == shape(left.args[0])[0])
            ),
        )
    elif name == "eq" and terms.transpose(left) == right and left.is_Matrix:
        give(context, left.args[0] if head(left) == "transpose" else left, "symmetric")
    elif claim not in context.hypotheses:
        context.hypotheses.append(claim)
