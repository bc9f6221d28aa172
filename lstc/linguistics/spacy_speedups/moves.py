"""The moves of spaCy's greedy parser and name finder, as compiled loops over one passage.

They follow `arc_eager.pyx`, `ner.pyx` and `_state.pxd` in `spacy/pipeline/_parser_internals`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lstc.linguistics.spacy_speedups.layers import Floats
from lstc.util.compiled import compiled

Numbers = NDArray[np.int64]

PARSER_MOVES, NAME_MOVES = "SDLRB", "BILUO"
"""The letters that begin spaCy's names for them."""
PARSER_SLOTS, NAME_SLOTS = 8, 3
"""How many tokens a move is chosen by."""
NONE = -1

_SHIFT, _REDUCE, _LEFT, _RIGHT, _BREAK = range(5)
_BEGIN, _IN, _LAST, _UNIT, _OUT = range(5)
_INSIDE, _OUTSIDE, _FIRST = 1, 2, 3  # spaCy's ENT_IOB.


class Scorer(NamedTuple):
    """The network's last layers. Each of its actions is a move with a label."""

    moves: Numbers
    labels: Numbers
    """Equal for the actions that have the same label, and NONE for those without."""
    no_token: Floats
    """What each slot adds to the hidden layer when it is empty."""
    hidden_bias: Floats
    weights: Floats
    bias: Floats


@compiled
def parse(scorer: Scorer, table: Floats, starts: Numbers, heads: Numbers, arcs: Numbers) -> None:
    """Arc-eager parsing: set each token's head and the action that attached it. Roots keep NONE.

    `table` has what each token adds to the hidden layer from each slot. `starts` is 1 where a
    sentence must start, and -1 where none may.
    """
    length = len(table)
    stack, buffer = np.empty(length, np.int64), np.empty(length, np.int64)
    # Each token's latest left and right child, and the right child of its head before itself.
    left, right, elder = np.empty(length, np.int64), np.empty(length, np.int64), stack.copy()
    unshifted = np.zeros(length, np.bool_)
    for at in range(length):
        buffer[at] = length - 1 - at
        heads[at] = arcs[at] = left[at] = right[at] = NONE
    slots, allowed = np.empty(PARSER_SLOTS, np.int64), np.empty(len(PARSER_MOVES), np.bool_)
    hidden, scores = scorer.hidden_bias.copy(), scorer.bias.copy()
    depth, waiting = 0, length
    while depth or waiting:
        first = slots[0] = buffer[waiting - 1] if waiting else NONE
        second = slots[1] = buffer[waiting - 2] if waiting > 1 else NONE
        top = slots[2] = stack[depth - 1] if depth else NONE
        slots[3] = stack[depth - 2] if depth > 1 else NONE
        slots[4] = stack[depth - 3] if depth > 2 else NONE
        slots[5] = left[first] if waiting else NONE
        slots[6] = left[top] if depth else NONE
        slots[7] = right[top] if depth else NONE
        _score(scorer, table, slots, hidden, scores)

        may_join = depth > 0 and waiting > 0 and starts[first] != 1
        allowed[_LEFT] = allowed[_RIGHT] = may_join
        allowed[_SHIFT] = depth == 0 or (may_join and waiting > 1 and not unshifted[first])
        allowed[_REDUCE] = depth > 1 or (depth == 1 and (waiting == 0 or starts[first] != -1))
        allowed[_BREAK] = waiting > 1 and second == first + 1 and starts[second] == 0
        best = NONE
        for action in range(len(scorer.moves)):
            if allowed[scorer.moves[action]] and (best == NONE or scores[action] > scores[best]):
                best = action
        if best == NONE:
            return

        move = scorer.moves[best]
        if move == _BREAK:
            starts[second] = 1
        elif move == _LEFT:
            if heads[top] != NONE:
                right[heads[top]] = elder[top]
            heads[top], arcs[top], left[first], unshifted[first] = first, best, top, False
            depth -= 1
        elif move == _REDUCE:
            if heads[top] == NONE and depth > 1:  # It goes back, to look for a head again.
                buffer[waiting], unshifted[top] = top, True
                waiting += 1
            depth -= 1
        else:
            if move == _RIGHT:
                heads[first], arcs[first], elder[first], right[top] = top, best, right[top], first
            stack[depth] = first
            depth, waiting = depth + 1, waiting - 1


@compiled
def find_names(
    scorer: Scorer, table: Floats, starts: Numbers, spaces: Numbers, iob: Numbers, kinds: Numbers
) -> None:
    """BILUO tagging: set each token's ENT_IOB, and the action that put it in a name, or NONE."""
    slots, allowed = np.empty(NAME_SLOTS, np.int64), np.empty(len(NAME_MOVES), np.bool_)
    hidden, scores = scorer.hidden_bias.copy(), scorer.bias.copy()
    opened = NONE
    for at in range(len(table)):
        is_open = opened != NONE
        slots[0], slots[1], slots[2] = at, opened, at - 1 if is_open else NONE
        _score(scorer, table, slots, hidden, scores)

        may_go_on = at + 1 < len(table) and starts[at + 1] != 1
        allowed[_OUT], allowed[_LAST] = not is_open, is_open
        allowed[_UNIT] = not is_open and spaces[at] == 0
        allowed[_BEGIN], allowed[_IN] = allowed[_UNIT] and may_go_on, is_open and may_go_on
        best = NONE
        for action in range(len(scorer.moves)):
            move, label = scorer.moves[action], scorer.labels[action]
            suits = label == scorer.labels[kinds[opened]] if is_open else label != NONE
            is_better = best == NONE or scores[action] > scores[best]
            if is_better and allowed[move] and (suits or move == _OUT):
                best = action

        move = scorer.moves[best]
        iob[at] = _OUTSIDE if move == _OUT else _INSIDE if is_open else _FIRST
        kinds[at] = NONE if move == _OUT else best
        opened = at if move == _BEGIN else opened if move == _IN else NONE


@compiled
def _score(scorer: Scorer, table: Floats, slots: Numbers, hidden: Floats, scores: Floats) -> None:
    size, weights = len(hidden), scorer.weights
    for at in range(size):
        hidden[at] = scorer.hidden_bias[at]
    for slot in range(len(slots)):
        token = slots[slot]
        added = scorer.no_token[slot] if token == NONE else table[token, slot * size :]
        for at in range(size):
            hidden[at] += added[at]
    for action in range(len(scores)):
        scores[action] = scorer.bias[action]
    for unit in range(len(weights)):
        best = hidden[unit]
        for at in range(unit + len(weights), size, len(weights)):
            best = max(best, hidden[at])
        for action in range(len(scores)):
            scores[action] += best * weights[unit, action]
