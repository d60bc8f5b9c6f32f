"""Turns a Filter into a SQLAlchemy clause. This module alone needs SQLAlchemy."""

import sqlalchemy as sa

from .values import Bound, Filter


def filter_clause(allowed: Filter, label: sa.SQLColumnExpression[str]) -> sa.ColumnElement[bool]:
    """`label` holds labels as text, with compartments in any order and no spaces around them. Others are hidden."""
    return sa.or_(sa.false(), *(_within(bound, label) for bound in allowed.bounds))


def _within(bound: Bound, label: sa.SQLColumnExpression[str]) -> sa.ColumnElement[bool]:
    bare = label.in_(bound.levels)
    if not bound.compartments:
        return bare
    # `secret:a,b` becomes `secret:,a,b,`. Taking out each allowed compartment must leave `secret:,`.
    listed = left = _replace(label, ":", ":,") + ","
    for name in bound.compartments:
        left = _replace(left, f",{name},", ",")
    within = left.in_([f"{level}:," for level in bound.levels])
    if bound.exact:
        return sa.and_(within, *(_replace(listed, f",{name},", ",") != listed for name in bound.compartments))
    return bare | within


def _replace(text: sa.SQLColumnExpression[str], old: str, new: str) -> sa.ColumnElement[str]:
    return sa.func.replace(text, old, new, type_=sa.Text)
