"""What every vector space has in common."""

from typing import Any, Protocol

import numpy as np


class Space(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str:
        """Changes whenever the vectors would."""

    @property
    def settings(self) -> dict[str, Any]: ...

    @property
    def dtype(self) -> np.dtype[np.void]:
        """One symmetry class as it is stored. The field `vector` is searched."""
