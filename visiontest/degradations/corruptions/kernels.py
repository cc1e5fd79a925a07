"""The compiled loops of the corruptions. Import this module only when it is needed."""

from visiontest.core.arrays import Array
from visiontest.core.kernels import kernel


@kernel(nogil=True)
def copy_neighbors(pixels: Array, offsets: Array, last_row: int, last_column: int) -> None:
    """Backwards from that pixel, each takes the present value of the one at its `(x, y)` offset."""
    for up in range(offsets.shape[0]):
        for back in range(offsets.shape[1]):
            row, column = last_row - up, last_column - back
            source_row, source_column = row + offsets[up, back, 1], column + offsets[up, back, 0]
            for channel in range(pixels.shape[2]):
                pixels[row, column, channel] = pixels[source_row, source_column, channel]


@kernel(nogil=True)
def add_blended_rows(lines: Array, above: Array, below: Array, shares: Array, out: Array) -> None:
    """To each line of `out`, add one that lies a share of the way from line `above` to line `below`."""
    for row in range(out.shape[0]):
        first, second, share, target = lines[above[row]], lines[below[row]], shares[row], out[row]
        for index in range(len(target)):
            target[index] += first[index] + share * (second[index] - first[index])


@kernel(nogil=True)
def blend_columns(lines: Array, left: Array, right: Array, shares: Array, out: Array) -> None:
    """Each column of `out` lies a share of the way from column `left` to column `right`."""
    for row in range(out.shape[0]):
        line, target = lines[row], out[row]
        for index in range(len(target)):
            first = line[left[index]]
            target[index] = first + shares[index] * (line[right[index]] - first)


@kernel(nogil=True)
def invert_distributions(rows: Array, draws: Array, cumulative: Array, starts: Array, out: Array) -> None:
    """For each draw in [0, 1), where its row of `cumulative` first exceeds it. The search begins at `starts`."""
    for index in range(len(rows)):
        row, draw = rows[index], draws[index]
        found = int(starts[row, int(draw * starts.shape[1])])
        while cumulative[row, found] <= draw:
            found += 1
        out[index] = found
