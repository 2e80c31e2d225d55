"""Samplers: a binary quadratic model in, a sample set out. Knows no problem and no constraint."""
