# The `labels` grid at one weight, with the objectives compared on the networks alone.
seeds: 3
weights: [1]
settings:
  simulate.missing_in: test
  training.heads: 1
  training.refit: false
  fusion.discriminant_weight: 0
methods:
  none: {name: none}
  soft-hgr: {name: soft-hgr, scale: 0.1}
  unifast: {name: unifast}
  distillation: {name: distillation, scale: 0.1}
  unifast and discriminant: {name: unifast, settings: {fusion.discriminant_weight: 0.5}}
conditions:
  1% of labels: {hidden_labels: 0.99}
  2% of labels: {hidden_labels: 0.98}
  5% of labels: {hidden_labels: 0.95}
  10% of labels: {hidden_labels: 0.9}
  20% of labels: {hidden_labels: 0.8}
  all labels: {}
  voice alone, labels on the words only: {subset: [audio], labelled_modality: text}
  voice alone, all labels: {subset: [audio]}
  face alone, labels on the voice only: {subset: [visual], labelled_modality: audio}
  face alone, all labels: {subset: [visual]}
