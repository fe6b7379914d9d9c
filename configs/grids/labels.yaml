# What an objective learns from unlabelled utterances: with few labels, and with labels that reach
# one modality only.
seeds: 5
weights: [0.5, 1, 2]
settings:
  simulate.missing_in: test
  training.heads: 1
  training.refit: false
methods:
  none: {name: none}
  soft-hgr: {name: soft-hgr}
  unifast: {name: unifast}
  distillation: {name: distillation}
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
