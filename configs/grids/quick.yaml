# A first look, in minutes: does UniFast-HGR help on this corpus?
seeds: 3
weights: [0.1, 0.5, 2.5]
settings:
  simulate.missing_in: test
  training.heads: 1
  training.refit: false
methods:
  none: {name: none}
  unifast: {name: unifast}
conditions:
  whole: {}
  text: {subset: [text]}
  audio: {subset: [audio]}
  visual: {subset: [visual]}
  50% missing: {missing_rate: 0.5}
  80% hidden: {hidden_labels: 0.8}
