"""Sums over indices, and whatever acts entry by entry.

An index i is the letter e_i, so the entry A_ij is the scalar e_i^T A e_j. A sum over i joins the words that
end in e_i, and what else depends on i stands between them as a `diagonal` letter:

    Σ_i s_i (a^T X^T e_i) (e_i^T X b) = a^T X^T diag(s) X b

A function of a row and a column index that is no entry of a word, such as A_ij B_ij, is a `grid` letter.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count, groupby, islice, permutations, product

from derive.judge.kernel.polynomials import (
    UNIT,
    Atom,
    Poly,
    Scalars,
    Word,
    constant,
    flip,
    is_count,
    letters,
    merged,
    monomial,
    single,
    split,
    total,
)
from derive.judge.kernel.ring import UNITS, Ring
from derive.judge.kernel.scalar_functions import learn_nonnegative, learn_nonzero, raised
from derive.terms import ONE, Shape, Term

TABLES = ("diagonal", "grid")
BASIS = ("full column rank", "orthonormal columns")
MOST_LABELLINGS = 24

Index = Atom | None  # None along a side of size 1


def basis(index: Index) -> Poly:
    return UNIT if index is None else letters(index)


def word_of(atom: Atom) -> Word:
    """The word inside a trace atom, and none for any other."""
    return next(iter(atom.parts[0]))[1] if atom.kind == "trace" else ()


def has_tables(word: Iterable[Atom]) -> bool:
    return any(letter.kind in TABLES for letter in word)


def _ends(index: Atom, scalars: Scalars) -> list[tuple[Word, Atom]]:
    """Each factor that is `e_i^T w` with no other i in it, as w and the factor. The longest come first."""
    found = []
    for atom, exponent in scalars:
        word = word_of(atom)
        word = flip(word) if word and word[-1] == index else word
        if word and word[0] == index.T and is_count(exponent) and index not in letters(*word[1:]).free:
            found += [(word[1:], atom)] * min(int(exponent), 2)
    return sorted(found, key=lambda end: (_has_index(end[0]), len(end[0]), end[0]), reverse=True)


def _has_index(word: Word) -> bool:
    return any(leaf.kind == "index" for letter in word for leaf in letter.free)


def _between(scalars: Scalars, row: Atom, column: Atom) -> list[tuple[Word, Atom]]:
    """Each factor that is `e_row^T W e_column` with neither index in W, as W and the factor."""
    return [
        (word[1:-1], atom)
        for atom, exponent in scalars
        for word in {word_of(atom), flip(word_of(atom))}
        if word and is_count(exponent) and (word[0], word[-1]) == (row.T, column)
        if letters(*word[1:-1]).free.isdisjoint((row, column))
    ]


def _without(scalars: Scalars, chosen: Sequence[tuple[Word, Atom]]) -> Scalars:
    return merged(scalars, tuple((atom, 1) for _, atom in chosen), -1)


class IndexedRing(Ring):
    def fresh(self, size: Term, avoid: Iterable[Index]) -> Atom:
        """The first index of this size that is not taken."""
        taken = set(avoid)
        names = (self.atom("index", label=k, shape=(size, ONE), properties=BASIS) for k in count())
        return next(index for index in names if index not in taken)

    def fresh_pair(self, shape: Shape, avoid: Iterable[Index]) -> tuple[Index, Index]:
        row = None if shape[0] is ONE else self.fresh(shape[0], avoid)
        return row, None if shape[1] is ONE else self.fresh(shape[1], [*avoid, row])

    def entry(self, poly: Poly, row: Index, column: Index) -> Poly:
        return self.times(basis(row).T, poly, basis(column))

    def meet(self, left: Atom, right: Atom) -> Poly | None:
        kinds = left.kind, right.kind
        if kinds[0] == "symbol" or kinds[1] == "symbol":
            return None
        if kinds == ("diagonal", "diagonal"):
            index = self.fresh(left.shape[0], left.free | right.free)
            return self.diagonal(index, self.times(self.at(left, index), self.at(right, index)))
        if kinds[0] == "diagonal" and kinds[1] in UNITS:
            return self.times(self.at(left, right), letters(right))
        if kinds[0] in UNITS and kinds[1] == "diagonal":
            return self.times(self.at(right, left.T), letters(left))
        if not left.flipped or right.flipped:
            return None
        if kinds == ("ones", "ones"):
            return self.size(right.shape[0])
        if "ones" in kinds and {*kinds} & {*UNITS, "block"}:
            return self.ones(right.shape[1]).T if kinds[0] == "ones" else self.ones(left.shape[0])
        if kinds[0] in (*UNITS, "block") and right == left.T:
            return UNIT
        apart = kinds == ("unit", "unit") and isinstance(left.label, int) and isinstance(right.label, int)
        if kinds == ("block", "block"):  # labelled by the sizes of all blocks, and their own place
            apart = left.label[0] == right.label[0]  # type: ignore[index]
        return constant(0) if apart else None

    def substitute(self, poly: Poly, values: Mapping[Atom, Poly]) -> Poly:
        """Put polynomials in the place of symbols or indices."""
        result = Poly()
        for (scalars, word), coefficient in poly.items():
            fixed, varying = split(scalars, values)
            powers = [raised(self, self._image(atom, values), exponent) for atom, exponent in varying]
            result.accumulate(
                self.times(monomial(fixed), *powers, *[self._image(letter, values) for letter in word]),
                coefficient,
            )
        return result

    def rename(self, poly: Poly, names: Mapping[Atom, Atom]) -> Poly:
        values = {old: letters(new) for old, new in names.items() if old != new}
        return self.substitute(poly, values) if values else poly

    def _image(self, atom: Atom, values: Mapping[Atom, Poly]) -> Poly:
        values = {leaf: value for leaf, value in values.items() if leaf in atom.free}
        if not values:
            return single(atom)
        if atom.flipped:
            return self._image(atom.T, values).T
        if atom in values:
            return values[atom]
        key = (atom, *[(leaf, value.key) for leaf, value in values.items()])
        if (image := self.memo.get(key)) is None:
            image = self.memo[key] = self._rebuilt(atom, values)
            # What is known at every index holds at any one.
            if image and atom.is_row and atom.is_column and all(leaf.kind == "index" for leaf in values):
                if "invertible" in atom.properties:
                    learn_nonzero(self, image)
                if side := ("nonnegative" in atom.properties) - ("nonpositive" in atom.properties):
                    learn_nonnegative(self, image.scaled(side))
        return image

    def _rebuilt(self, atom: Atom, values: Mapping[Atom, Poly]) -> Poly:
        if atom.kind not in TABLES:
            return atom.rebuild(*[self.substitute(part, values) for part in atom.parts])
        row, column = self.fresh_pair(atom.shape, atom.free.union(*[value.free for value in values.values()]))
        assert row is not None and isinstance(atom.label, tuple)
        body = self.substitute(atom.parts[0], {**values, **dict(zip(atom.label, map(basis, (row, column))))})
        return self.diagonal(row, body) if atom.kind == "diagonal" else self.tabulate(body, row, column)

    def at(self, table: Atom, *indices: Atom) -> Poly:
        """A diagonal letter's entry at one index, or a grid's at two."""
        assert isinstance(table.label, tuple)
        return self.rename(
            table.parts[0], dict(zip(table.label, indices[::-1] if table.flipped else indices))
        )

    def diagonal(self, index: Atom, poly: Poly) -> Poly:
        """The diagonal matrix with this scalar at each index."""
        result, size = Poly(), index.shape[0]
        for (scalars, _), coefficient in poly.items():
            fixed, varying = split(scalars, [index])
            body, matrix = monomial(varying), UNIT
            if varying and (name := self.fresh(size, body.free - {index})) != index:
                matrix = self.diagonal(name, self.rename(body, {index: name}))
            elif varying:
                matrix = letters(
                    self.atom(
                        "diagonal",
                        body,
                        label=(index,),
                        shape=(size, size),
                        properties=["symmetric"],
                        bound=[index],
                    )
                )
            result.accumulate(self.times(monomial(fixed), matrix), coefficient)
        return result

    def tabulate(self, poly: Poly, row: Index, column: Index) -> Poly:
        """The matrix with this scalar as its entry at (row, column)."""
        return total(
            self._tabulate(scalars, row, column).scaled(value) for (scalars, _), value in poly.items()
        )

    def _tabulate(self, scalars: Scalars, row: Index, column: Index) -> Poly:
        if row is None:
            return monomial(scalars) if column is None else self._tabulate(scalars, column, None).T
        if column is None:
            end = _ends(row, scalars)[:1]
            vector = letters(*end[0][0]) if end else self.ones(row.shape[0])
            return self.times(self.diagonal(row, monomial(_without(scalars, end))), vector)
        left, right = split(scalars, [column])
        right, both = split(right, [row])
        if not both:
            return self.times(self._tabulate(left, row, None), self._tabulate(right, None, column))
        entries = _between(both, row, column)
        if any(not word for word, _ in entries):  # Kronecker's delta
            return self.diagonal(row, self.rename(monomial(scalars), {column: row}))
        if entries and not _without(both, entries[:1]):
            middle = letters(*min(entries)[0])
        else:
            shape, names = (row.shape[0], column.shape[0]), (row, column)
            middle = letters(self.atom("grid", monomial(both), label=names, shape=shape, bound=names))
        return self.times(self.diagonal(row, monomial(left)), middle, self.diagonal(column, monomial(right)))

    def retabulated(self, poly: Poly, shape: Shape) -> Poly:
        """One form for matrices that are equal entry by entry, as diag(a) b and diag(b) a are."""
        if not any(has_tables(word) for _, word in poly):
            return poly
        row, column = self.fresh_pair(shape, poly.free)
        return self.tabulate(self.entry(poly, row, column), row, column)

    def closed(self, word: Word) -> Poly:
        if (result := self.memo.get(("closed", word))) is None:
            opens = has_tables(word)
            result = self.summed(*self._opened(word, frozenset())) if opens else super().closed(word)
            self.memo["closed", word] = result
        return result

    def _opened(self, word: Word, avoid: frozenset[Atom]) -> tuple[Poly, list[Atom]]:
        """The trace of a word as a summand with no diagonal or grid letter, and its indices."""
        avoid |= letters(*word).free
        indices: list[Atom] = []
        pieces = []
        for letter in word:
            if letter.kind in TABLES:
                sizes = letter.shape[: 1 + (letter.kind == "grid")]
                for size in sizes:
                    indices.append(self.fresh(size, [*avoid, *indices]))
                own = indices[-len(sizes) :]
                pieces += [self.at(letter, *own), letters(own[0], own[-1].T)]
            else:
                pieces.append(letters(letter))
        return self.trace(self.times(*pieces), word[0].shape[0]), indices

    def matrix_sum(self, poly: Poly, shape: Shape, indices: Sequence[Atom]) -> Poly:
        row, column = self.fresh_pair(shape, poly.free.union(indices))
        return self.tabulate(self.summed(self.entry(poly, row, column), indices), row, column)

    def summed(self, poly: Poly, indices: Sequence[Atom]) -> Poly:
        """The sum of a scalar over indices, in a form that does not depend on their names or order."""
        result = Poly()
        for (scalars, _), coefficient in poly.items():
            fixed, varying = split(scalars, indices)
            result.accumulate(self.times(monomial(fixed), self._summed(varying, indices)), coefficient)
        return result

    def _summed(self, scalars: Scalars, indices: Sequence[Atom]) -> Poly:
        body = monomial(scalars)
        self.spend(10 * len(indices))
        for atom, exponent in scalars:
            word = word_of(atom) if is_count(exponent) else ()
            if has_tables(word):
                inner, more = self._opened(word, body.free.union(indices))
                rest = monomial(_without(scalars, [(word, atom)]))
                return self.summed(self.times(rest, inner), [*indices, *more])
            if word and atom.carry:  # Kronecker's delta
                old, new = sorted((word[0].T, word[1]), key=lambda index: index not in indices)
                return self.summed(self.rename(body, {old: new}), [i for i in indices if i != old])
        for index in indices if len(indices) > 1 else ():
            if not _without(split(scalars, [index])[1], _ends(index, scalars)[:2]):  # it only joins two words
                return self.summed(self._sum_out(index, scalars), [i for i in indices if i != index])
        if len(indices) > 1:
            body, indices = self._relabelled(scalars, indices)
        for index in indices:
            body = total(self._sum_out(index, scalars).scaled(value) for (scalars, _), value in body.items())
        return body

    def _relabelled(self, scalars: Scalars, indices: Sequence[Atom]) -> tuple[Poly, list[Atom]]:
        """The summand in standard names for its indices, the least connected first."""
        outside = monomial(scalars).free.difference(indices)

        def signature(index: Atom) -> tuple[object, ...]:
            own, shared = split(split(scalars, [index])[1], {*indices} - {index})
            probe = self.fresh(index.shape[0], outside)
            return len(shared), len(own), probe, self.rename(monomial(own), {index: probe}).key

        signatures = {index: signature(index) for index in indices}
        ranked = sorted(indices, key=signatures.__getitem__)
        names: list[Atom] = []
        for index in ranked:
            names.append(self.fresh(index.shape[0], [*outside, *names]))
        ties = [islice(permutations(tie), MOST_LABELLINGS) for _, tie in groupby(ranked, signatures.get)]
        orders = islice(product(*ties), MOST_LABELLINGS)
        bodies = [self.rename(monomial(scalars), dict(zip(chain(*order), names))) for order in orders]
        return min(bodies, key=lambda body: body.key), names

    def _sum_out(self, index: Atom, scalars: Scalars) -> Poly:
        ends, loops = _ends(index, scalars)[:2], sorted(_between(scalars, index, index))[:1]
        if loops and not any(_has_index(word) for word, _ in ends):
            chosen, before, after = loops, Word(), loops[0][0]
        else:
            [(_, ones)] = self.ones(index.shape[0])
            first, second, *_ = [word for word, _ in ends] + [ones, ones]
            chosen, before, after = ends, flip(first), second
        result = Poly()
        for middle, factor in self.diagonal(index, monomial(_without(scalars, chosen))).by_word().items():
            if has_tables(word := before + middle + after):
                value = Ring.closed(self, word)
            else:
                value = self.trace(self.times(letters(*before), letters(*after)), word[0].shape[0])
            result.accumulate(self.times(factor, value))
        return result
