"""Dense layers as compiled loops.

A story's matrices are small, and BLAS would repack the weights for each product. Here they are
packed once. Each sum is also taken in one order, so a row's result depends neither on the rows
beside it nor on the width of the processor's vectors.
"""

import math
from typing import Any

import numba.core.codegen
import numba.extending
import numpy as np
from llvmlite import ir
from numpy.typing import ArrayLike, NDArray

from lstc.util.compiled import compiled

Floats = NDArray[np.float32]

_numba: Any = numba  # Its parts for extensions have no types.
# Those that Numba compiles for, and so keys its cache by.
if (_FEATURES := _numba.config.CPU_FEATURES) is None:
    _FEATURES = _numba.core.codegen.get_host_cpu_features()
# A tile of results must fit in the processor's registers, and a block of them in its cache.
_TILE_ROWS = 6
_TILE_COLUMNS = 32 if "+avx512f" in _FEATURES else 16
_BLOCK_ROWS = 8 * _TILE_ROWS


class Linear:
    def __init__(self, weights: ArrayLike, bias: ArrayLike = 0) -> None:
        """`weights` has a row for each output."""
        self.width, self._inputs = np.shape(weights)
        padded = np.zeros((self.width + -self.width % _TILE_COLUMNS, self._inputs + 1), np.float32)
        padded[: self.width, :-1], padded[: self.width, -1] = weights, bias
        self._panels = _aligned(padded.reshape(-1, _TILE_COLUMNS, self._inputs + 1).swapaxes(1, 2))

    def __call__(self, inputs: Floats) -> Floats:
        """Rows are padded with zeros beyond `width`."""
        flat, step, rows = self._windows(inputs)
        products = np.empty((rows, len(self._panels) * _TILE_COLUMNS), np.float32)
        _multiply(flat, step, self._panels, products)
        return products

    def _windows(self, inputs: Floats) -> tuple[Floats, int, int]:
        """Narrow rows are read several at a time, in windows that overlap, as in a convolution."""
        rows, step = inputs.shape
        flat = np.ascontiguousarray(inputs, np.float32).reshape(-1)
        return flat, step, max(rows + 1 - math.ceil(self._inputs / step), 0)


class Maxout(Linear):
    """A maxout layer, and the layer normalisation that follows it."""

    def __init__(self, weights: Floats, bias: Floats, scale: Floats, shift: Floats) -> None:
        # Piece by piece, where thinc interleaves them, so that the maximum is of whole blocks.
        super().__init__(weights.swapaxes(0, 1).reshape(bias.size, -1), bias.T.ravel())
        self.width, self._pieces = bias.shape
        self._norm = np.array([scale, shift], np.float32)

    def __call__(self, inputs: Floats) -> Floats:
        flat, step, rows = self._windows(inputs)
        outputs = np.empty((rows, self.width), np.float32)
        products = np.empty((_BLOCK_ROWS, len(self._panels) * _TILE_COLUMNS), np.float32)
        _maxout(flat, step, self._panels, self._pieces, self._norm, products, outputs)
        return outputs


def _aligned(array: Floats) -> Floats:
    """A copy that starts on a cache line, so that no load straddles two."""
    room = np.empty(array.size + 16, np.float32)
    copy = room[-room.ctypes.data % 64 // 4 :][: array.size].reshape(array.shape)
    copy[...] = array
    return copy


@_numba.extending.intrinsic  # type: ignore[untyped-decorator]
def _tile(_: Any, inputs: Any, step: Any, panel: Any, products: Any, top: Any, left: Any) -> Any:
    """Fill one tile of `products`. This is LLVM's code, since Numba has no vector type."""

    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        cgutils = _numba.core.cgutils
        inputs, panel, products = (
            context.make_array(signature.args[at])(context, code, arguments[at]) for at in (0, 2, 3)
        )
        step, top, left = arguments[1], arguments[4], arguments[5]
        whole, vector = step.type, ir.VectorType(ir.FloatType(), _TILE_COLUMNS)
        multiply_add = cgutils.get_or_insert_function(
            code.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{vector.count}f32"
        )

        def address(array: Any, row: Any, row_length: Any, column: Any) -> Any:
            return code.gep(array.data, [code.add(code.mul(row, row_length), column)])

        def weights(row: Any) -> Any:
            start = address(panel, row, whole(_TILE_COLUMNS), whole(0))
            return code.load(code.bitcast(start, vector.as_pointer()), align=4)

        def repeated(number: Any) -> Any:
            one = code.insert_element(vector(None), number, ir.IntType(32)(0))
            return code.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), vector.count)(None))

        height, width = cgutils.unpack_tuple(code, products.shape)
        depth = code.sub(code.extract_value(panel.shape, 0), whole(1))
        # A tile that overhangs the last row does its own first row again.
        rows = [code.add(top, whole(at)) for at in range(_TILE_ROWS)]
        rows = [code.select(code.icmp_signed("<", row, height), row, top) for row in rows]
        sums = [cgutils.alloca_once_value(code, vector(None)) for _ in rows]
        with cgutils.for_range(code, depth) as loop:
            factors = weights(loop.index)
            for row, total in zip(rows, sums, strict=True):
                value = repeated(code.load(address(inputs, row, step, loop.index)))
                code.store(code.call(multiply_add, [value, factors, code.load(total)]), total)
        bias = weights(depth)
        for row, total in zip(rows, sums, strict=True):
            target = code.bitcast(address(products, row, width, left), vector.as_pointer())
            code.store(code.fadd(code.load(total), bias), target, align=4)

    return _numba.types.void(inputs, step, panel, products, top, left), generate


@compiled
def _multiply(inputs: Floats, step: int, panels: Floats, products: Floats) -> None:
    for at in range(len(panels)):
        for top in range(0, len(products), _TILE_ROWS):
            _tile(inputs, step, panels[at], products, top, at * _TILE_COLUMNS)


@compiled
def _maxout(
    inputs: Floats,
    step: int,
    panels: Floats,
    pieces: int,
    norm: Floats,
    products: Floats,
    outputs: Floats,
) -> None:
    width = outputs.shape[1]
    for top in range(0, len(outputs), _BLOCK_ROWS):
        rows = min(_BLOCK_ROWS, len(outputs) - top)
        _multiply(inputs[top * step :], step, panels, products[:rows])
        for row in range(rows):
            best = outputs[top + row]
            for at in range(width):
                best[at] = products[row, at]
            for piece in range(1, pieces):
                others = products[row, piece * width :]
                for at in range(width):
                    best[at] = max(best[at], others[at])
            total = squares = 0.0
            for at in range(width):
                value = np.float64(best[at])
                total += value
                squares += value * value
            mean = total / width
            factor = 1 / np.sqrt(max(squares / width - mean * mean, 0.0) + 1e-8)
            for at in range(width):
                centred = best[at] - np.float32(mean)
                best[at] = centred * np.float32(factor) * norm[0, at] + norm[1, at]
