"""How `CHC()` turns sub-clusters into clusters. Start reading at `choice`.

The links give a tree and a landscape, cuts of those are the candidates, and DSV picks one.
"""
