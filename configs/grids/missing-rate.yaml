# Each modality of each utterance goes missing at random.
seeds: 5
weights: [0.1, 0.5, 2.5]
settings:
  simulate.missing_in: test
  training.heads: 1
  training.refit: false
methods:
  none: {name: none}
  soft-hgr: {name: soft-hgr}
  unifast: {name: unifast}
  optfast: {name: optfast}
conditions:
  whole: {}
  10% missing: {missing_rate: 0.1}
  20% missing: {missing_rate: 0.2}
  30% missing: {missing_rate: 0.3}
  40% missing: {missing_rate: 0.4}
  50% missing: {missing_rate: 0.5}
  60% missing: {missing_rate: 0.6}
  70% missing: {missing_rate: 0.7}
