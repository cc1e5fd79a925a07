"""The compiled loop of the blurs. Import this module only when it is needed."""

from visiontest.core.arrays import Array
from visiontest.core.kernels import kernel


@kernel(nogil=True)
def add_shifted(padded: Array, rows: Array, columns: Array, weights: Array, out: Array) -> None:
    """A convolution as whole lines times a weight, which the compiler turns into vector instructions."""
    for row in range(out.shape[0]):
        target = out[row]
        for tap in range(len(weights)):
            source, weight = padded[row + rows[tap], columns[tap] :], weights[tap]
            for index in range(len(target)):
                target[index] += weight * source[index]
