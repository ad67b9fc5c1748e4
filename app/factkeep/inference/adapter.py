"""What Factkeep adds to a published model: its calibration and, where it has one, a low-rank adapter."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from safetensors.numpy import load

from factkeep.errors import StartupError
from factkeep.inference.graph import Array
from factkeep.verifier.checker import Thresholds

FOLDER = Path(__file__).parent / "adapters"


class Calibration(BaseModel):
    """`training/` writes one for each model. The defaults are for a model that nobody has measured."""

    # Of the adapter's file, where there is one.
    sha256: str | None = None
    # Logits are divided by the one, and then shifted by the other.
    temperature: float = 1.0
    shifts: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    thresholds: Thresholds = Thresholds()


class Adapter:
    def __init__(self, name: str | None, folder: Path = FOLDER) -> None:
        self.calibration = Calibration()
        self._tensors: dict[str, Array] = {}
        if name is None:
            return
        path = folder / f"{name}.json"
        try:
            self.calibration = Calibration.model_validate_json(path.read_bytes())
            if self.calibration.sha256:
                data = (path := path.with_suffix(".safetensors")).read_bytes()
                if hashlib.sha256(data).hexdigest() != self.calibration.sha256:
                    raise ValueError("its checksum differs")
                self._tensors = load(data)
        except (OSError, ValueError) as error:
            cause = "is missing" if isinstance(error, FileNotFoundError) else "is damaged or cannot be read"
            raise StartupError(f"The checker's adapter {path} {cause}. Install Factkeep again.") from error

    @property
    def marks(self) -> str:
        return next((name for name in self._tensors if name.endswith(".marks")), "")

    def merged(self, published: Callable[[str], Array]) -> Callable[[str], Array]:
        def weight(name: str) -> Array:
            found = self._tensors[name] if name in self._tensors else published(name)
            if f"{name}.up" not in self._tensors:
                return found.astype(np.float32)
            up, down = (self._tensors[f"{name}.{part}"].astype(np.float32) for part in ("up", "down"))
            return np.asarray(found.astype(np.float32) + up @ down)

        return weight
