"""The subset-tree kernel (Collins and Duffy) and the subtree kernel (Vishwanathan and Smola).

K(a, b) is the sum of Δ over all pairs of nodes. Δ is 0 where the productions differ, and otherwise
λ ∏(σ + Δ(pair of branches)), with σ = 1 for subset trees and 0 for subtrees. Both are normalised:
K(a, b) / √(K(a, a) K(b, b)).
"""
