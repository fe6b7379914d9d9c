"""The heads that a card describes, before any weights are loaded into them."""

from collections.abc import Sequence

from unifast.models.adaptation.head import AdaptedHead
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.fusion.heads import build_head
from unifast.models.model import Card


def untrained_heads(card: Card) -> list[Ensemble]:
    """One ensemble a fold."""
    if source := card.source:
        return [Ensemble([adapted_head(card, untrained_heads(source))]) for _ in range(card.folds)]
    shape = card.widths, len(card.labels), card.fusion
    return [Ensemble([build_head(*shape) for _ in range(card.heads)]) for _ in range(card.folds)]


def adapted_head(card: Card, heads: Sequence[Ensemble]) -> AdaptedHead:
    """`heads` are those of the card's source."""
    source = card.source
    assert source
    return AdaptedHead(
        card.widths, len(card.labels), heads, source.widths, len(source.labels), card.inherited
    )
