import torch
from torch import nn

from unifast.models.exported.quantisation import quantise


def test_one_huge_weight_costs_only_its_own_block_precision():
    torch.manual_seed(0)
    module, rows = nn.Sequential(nn.Linear(256, 8)).requires_grad_(False), torch.randn(2, 5, 256)
    module[0].weight[:, 0], rows[..., :64] = 100, 0
    expected = module(rows)
    quantise(module, weights_only=True)
    assert 0 < (module(rows) - expected).abs().max() < 0.01
