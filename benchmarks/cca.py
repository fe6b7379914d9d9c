"""`SharedProjection` beside cca-zoo, at 100,000 rows of 768 and 384 columns."""

from time import perf_counter

import numpy as np
from cca_zoo.linear import CCA

from unifast import SharedProjection

ROWS, WIDTHS, REPEATS = 100_000, (768, 384), 2


def main() -> None:
    random = np.random.default_rng(0)
    common = random.normal(size=(ROWS, WIDTHS[1])) * np.linspace(0.02, 0.2, WIDTHS[1])
    x, y = (
        common @ random.normal(size=(WIDTHS[1], k)) + random.normal(size=(ROWS, k)) for k in WIDTHS
    )
    ours, theirs = SharedProjection(), CCA(n_components=WIDTHS[1])
    fits = {"unifast": lambda: ours.fit(x, partner=y), "cca-zoo": lambda: theirs.fit([x, y])}
    for name, fit in fits.items():
        seconds = []
        for _ in range(REPEATS):
            started = perf_counter()
            fit()
            seconds.append(perf_counter() - started)
        print(f"{name}: {min(seconds):.2f} s")

    own, (first, second) = ours.transform(x), theirs.transform([x, y])
    first, second = first / first.std(0), second / second.std(0)
    correlations = (first * second).mean(0)
    print(f"correlations differ by {abs(correlations - ours.correlations_).max():.1e}")
    print(f"projections differ by {abs(own * np.sign((own * first).sum(0)) - first).max():.1e}")


if __name__ == "__main__":
    main()
