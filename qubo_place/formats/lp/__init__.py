"""LP files, as Gurobi, CPLEX, Pyomo, PuLP, Zimpl, HiGHS and dimod write them.

Every token is understood, or the error names its line.
"""
