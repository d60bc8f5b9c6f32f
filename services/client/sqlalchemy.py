"""Turns a Filter into a SQLAlchemy clause. This module alone needs SQLAlchemy."""

from functools import reduce
from operator import add

import sqlalchemy as sa

from .values import Bound, Filter


def filter_clause(allowed: Filter, label: sa.SQLColumnExpression[str]) -> sa.ColumnElement[bool]:
    """`label` holds labels as text, with compartments in any order and no spaces around them. Others are hidden."""
    return sa.or_(sa.false(), *(_within(bound, label) for bound in allowed.bounds))


def _within(bound: Bound, label: sa.SQLColumnExpression[str]) -> sa.ColumnElement[bool]:
    bare = label.in_(bound.levels)
    if not bound.compartments:
        return bare
    # `secret:a,b` becomes `secret:,a,b,`. Taking out each allowed compartment must leave no more than `secret:,`.
    listed = sa.func.replace(label, ":", ":,", type_=sa.Text) + ","
    length = sa.func.char_length(listed)
    taken = [length - sa.func.char_length(sa.func.replace(listed, f",{name},", ",")) for name in bound.compartments]
    bare_length = sa.case(
        *((sa.func.substr(label, 1, len(one) + 1) == f"{one}:", len(one) + 2) for one in bound.levels)
    )
    within = length - reduce(add, taken) == bare_length
    return sa.and_(within, *(one > 0 for one in taken)) if bound.exact else bare | within
