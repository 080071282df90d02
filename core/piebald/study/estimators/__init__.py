"""How many animals there are, how many survive and how densely they live: plain functions of capture histories.

SciPy's parts are reached through `scipy`, which loads each at its first use, so importing these is quick.
"""
