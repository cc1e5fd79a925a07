"""The compiled loop of the blurs. Import this module only when it is needed."""

from visiontest.core.arrays import Array
from visiontest.core.kernels import kernel


@kernel(nogil=True)
def add_shifted(padded: Array, rows: Array, columns: Array, weights: Array, out: Array) -> None:
    """A convolution as whole lines times a weight, which the compiler turns into vector instructions."""
    for row in range(out.shape[0]):
        target = out[row]
        whole = len(weights) - len(weights) % 4
        # Four taps at a time save loads and stores. The order of the additions, and so every bit, stays.
        for tap in range(0, whole, 4):
            a, b = padded[row + rows[tap], columns[tap] :], padded[row + rows[tap + 1], columns[tap + 1] :]
            c, d = padded[row + rows[tap + 2], columns[tap + 2] :], padded[row + rows[tap + 3], columns[tap + 3] :]
            p, q, r, s = weights[tap], weights[tap + 1], weights[tap + 2], weights[tap + 3]
            for index in range(len(target)):
                target[index] = target[index] + p * a[index] + q * b[index] + r * c[index] + s * d[index]
        for tap in range(whole, len(weights)):
            source, weight = padded[row + rows[tap], columns[tap] :], weights[tap]
            for index in range(len(target)):
                target[index] += weight * source[index]
