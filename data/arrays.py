"""Array types. Shapes use N for utterances, M for modalities, K for a width and C for classes."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
Doubles = NDArray[np.float64]
