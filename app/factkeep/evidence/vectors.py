"""The embeddings of one shelf's beliefs, searched exactly."""

from collections.abc import Iterable, Sequence

import numkong
import numpy as np
from numpy.typing import NDArray

from factkeep.beliefs.belief import Belief

# One byte a dimension. Only its direction counts.
Vector = NDArray[np.int8]


class Vectors:
    def __init__(self, beliefs: Iterable[Belief]) -> None:
        # By number, the beliefs that have no vector yet.
        self.missing = {belief.number: belief for belief in beliefs}
        self._rows: dict[int, int] = {}
        self._numbers = np.zeros(0, np.int64)
        self._matrix: Vector = np.zeros((0, 0), np.int8)

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, belief: Belief, vector: Vector) -> None:
        """Does nothing where the belief went, or was reworded, while its vector was being made."""
        wanted = self.missing.get(belief.number)
        if wanted is None or wanted.claim != belief.claim:
            return
        del self.missing[belief.number]
        row = len(self._rows)
        if row == len(self._matrix):
            room = max(len(self.missing) + 1, row // 4)
            self._numbers = np.pad(self._numbers, (0, room))
            self._matrix = np.pad(self._matrix.reshape(row, len(vector)), ((0, room), (0, 0)))
        self._matrix[row], self._numbers[row] = vector, belief.number
        self._rows[belief.number] = row

    def of(self, number: int) -> Vector | None:
        row = self._rows.get(number)
        return None if row is None else self._matrix[row].copy()

    def drop(self, number: int) -> None:
        self.missing.pop(number, None)
        row = self._rows.pop(number, None)
        if row is None:
            return
        last = len(self._rows)
        if row != last:
            self._matrix[row], self._numbers[row] = self._matrix[last], self._numbers[last]
            self._rows[int(self._numbers[row])] = row
        self._matrix[last] = 0

    def nearest(self, query: Vector, limit: int, also: Iterable[int] = ()) -> dict[int, float]:
        """By number, the cosines of the nearest beliefs, and of those in `also` that have a vector.

        It may run on another thread, and may then miss or misplace a belief that changes meanwhile.
        """
        count = len(self._rows)
        if not count:
            return {}
        distances = np.asarray(numkong.cdist(query[None], self._matrix[:count], metric="angular"))[0]
        rows = np.argpartition(distances, limit)[:limit].tolist() if count > limit else list(range(count))
        rows += [row for number in also if (row := self._rows.get(number, count)) < count]
        return dict(zip(self._numbers[rows].tolist(), (1 - distances[rows]).tolist(), strict=True))


def directions(vectors: Sequence[Vector]) -> np.ndarray:
    matrix = np.array(vectors, np.float32)
    return np.asarray(matrix / np.linalg.norm(matrix, axis=1, keepdims=True).clip(min=1))
