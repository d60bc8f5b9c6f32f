"""Kenward beside other policy engines, on one policy and one set of questions."""
