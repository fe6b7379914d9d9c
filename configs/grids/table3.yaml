# The paper's Table 3, with all seven subsets of the modalities and a baseline.
seeds: 5
weights: [0.1, 0.5, 2.5]
settings:
  simulate.missing_in: test
  training.heads: 1
  training.refit: false
methods:
  none: {name: none}
  cca: {name: cca}
  deep-cca: {name: deep-cca}
  soft-cca: {name: soft-cca}
  dot: {name: dot}
  cosine: {name: cosine}
  soft-hgr: {name: soft-hgr}
  unifast: {name: unifast}
  optfast: {name: optfast}
conditions:
  T+A+V: {subset: [text, audio, visual]}
  T+A: {subset: [text, audio]}
  T+V: {subset: [text, visual]}
  A+V: {subset: [audio, visual]}
  T: {subset: [text]}
  A: {subset: [audio]}
  V: {subset: [visual]}
  20% hidden: {hidden_labels: 0.2}
  50% hidden: {hidden_labels: 0.5}
  80% hidden: {hidden_labels: 0.8}
