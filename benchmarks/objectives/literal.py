"""The objectives' formulas as written, in plain autograd: the tests' oracle and the speed baseline.

Nothing here is shared with the package, and nothing is guarded against dividing by zero.
"""

from itertools import combinations

import torch


def over_pairs(formula, views, present=None, **options):
    """The sum of a two-view formula over all pairs, each on the rows that both views have."""
    terms = []
    for u, v in combinations(range(len(views)), 2):
        x, y = views[u], views[v]
        if present is not None:
            both = present[:, u] & present[:, v]
            x, y = x[both], y[both]
        if len(x) >= 2:
            terms.append(formula(x, y, **options))
    return sum(terms[1:], terms[0])


def centre(x):
    return x - x.mean(0)


def standardise(x):
    return centre(x) / x.std(0)


def unit_rows(x):
    return x / x.norm(dim=1, keepdim=True)


def covariance(x):
    return centre(x).T @ centre(x) / (len(x) - 1)


def off_diagonal_gram(f):
    """As in the paper's Algorithm 1: the strict upper triangle plus its transpose."""
    upper = (f @ f.T).triu(1)
    return upper + upper.T


def row_cosines(a, b):
    return (unit_rows(a) * unit_rows(b)).sum()


def unifast(x, y, structure_weight=1.0, structure="off-diagonal", variance_constraint=True):
    m = len(x)
    if variance_constraint:
        f, g = unit_rows(standardise(x)), unit_rows(standardise(y))
        align = (f * g).sum() / (m - 1)
    else:
        f, g = unit_rows(centre(x)), unit_rows(centre(y))
        align = (centre(x) * centre(y)).sum() / (m - 1)
    if structure == "off-diagonal":
        term = row_cosines(off_diagonal_gram(f), off_diagonal_gram(g)) / (m - 1)
    elif structure == "with-diagonal":
        term = row_cosines(f @ f.T, g @ g.T) / (m - 1)
    else:
        term = (covariance(f) @ covariance(g)).trace()
    return align - structure_weight / 2 * term


def optfast(x, y, projection):
    f, g = unit_rows(standardise(x)), unit_rows(standardise(y))
    term = row_cosines(off_diagonal_gram(f) @ projection, off_diagonal_gram(g) @ projection)
    return ((f * g).sum() - term / 2) / (len(x) - 1)


def optfast_triu(x, y):
    f, g = unit_rows(x), unit_rows(y)
    i, j = torch.triu_indices(len(x), len(x), 1)
    a, b = (f @ f.T)[i, j], (g @ g.T)[i, j]
    return (f * g).sum() / (len(x) - 1) - a @ b / (a.norm() * b.norm()) / 2


def dot(x, y):
    return (x @ y.T).diagonal().mean()


def cosine(x, y):
    return torch.cosine_similarity(x, y).mean()


def soft_hgr(x, y):
    inner = (centre(x) * centre(y)).sum() / (len(x) - 1)
    return inner - (covariance(x) @ covariance(y)).trace() / 2


def cca(x, y, ridge=1e-4):
    def inverse_root(matrix):
        values, vectors = torch.linalg.eigh(matrix + ridge * torch.eye(len(matrix)).to(matrix))
        return vectors @ values.rsqrt().diag() @ vectors.T

    k, c = x.shape[1], torch.cat([x, y], dim=1).T.corrcoef()
    return torch.linalg.svdvals(inverse_root(c[:k, :k]) @ c[:k, k:] @ inverse_root(c[k:, k:])).sum()


def batch_normalise(x):
    return centre(x) / (x.var(0, correction=0) + 1e-5).sqrt()


def off_diagonal(matrix):
    return matrix - matrix.diagonal().diag()


def soft_cca(x, y, earlier=(), decay=0.9, decorrelation_weight=1.0):
    """`earlier` holds the (x, y) of the batches before this one, oldest first."""
    loss = (batch_normalise(x) - batch_normalise(y)).square().sum() / len(x)
    for batches in zip(*earlier, (x, y), strict=True):
        running, count = x.new_zeros(()), 0
        for z in map(batch_normalise, batches):
            running = decay * running.detach() + z.T @ z / (len(z) - 1)
            count = decay * count + 1
        loss = loss + decorrelation_weight * off_diagonal(running).abs().sum() / count
    return -loss


def doubly_centred_cosine(a, b):
    a, b = centre(centre(a).T), centre(centre(b).T)
    return (a * b).sum() / (a.norm() * b.norm())


def cka(x, y):
    return doubly_centred_cosine(x @ x.T, y @ y.T)


def distances(x):
    return (x[:, None] - x).norm(dim=2)


def dcor(x, y):
    return doubly_centred_cosine(distances(x), distances(y)).sqrt()


def two_nn(x):
    m, kept = len(x), 9 * len(x) // 10
    nearest = distances(x).sort().values
    log_mu = (nearest[:, 2] / nearest[:, 1]).log().sort().values[:kept]
    share_below = torch.arange(1, kept + 1).to(x) / m
    return log_mu @ -(1 - share_below).log() / (log_mu @ log_mu)


def idcor(x, y):
    x, y = standardise(x), standardise(y)
    id_x, id_y = two_nn(x), two_nn(y)
    return (id_x + id_y - two_nn(torch.cat([x, y], dim=1))) / max(id_x, id_y)


def infonce(x, y, temperature=0.1):
    odds = (unit_rows(x) @ unit_rows(y).T / temperature).exp()
    return sum((odds.diagonal() / odds.sum(side)).log().mean() for side in (0, 1)) / 2


def vicreg(x, y, invariance_weight=25.0, variance_weight=25.0, covariance_weight=1.0):
    loss = invariance_weight * (x - y).square().mean()
    for z in (x, y):
        loss = loss + variance_weight / 2 * (1 - (z.var(0) + 1e-4).sqrt()).clamp_min(0).mean()
        loss = loss + covariance_weight * off_diagonal(covariance(z)).square().sum() / z.shape[1]
    return -loss


def barlow_twins(x, y, redundancy_weight=0.005):
    c = batch_normalise(x).T @ batch_normalise(y) / len(x)
    return -(1 - c.diagonal()).square().sum() - redundancy_weight * off_diagonal(c).square().sum()


def distillation(x, y):
    product = (x.softmax(1) * y.softmax(1)).detach()
    teacher = product / product.sum(1, keepdim=True)
    return -sum((teacher * (teacher / z.softmax(1)).log()).sum(1).mean() for z in (x, y)) / 2
