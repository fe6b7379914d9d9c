# The paper's Table 14: UniFast-HGR with one component changed at a time.
seeds: 5
weights: [0.1, 0.5, 2.5]
settings:
  simulate.missing_in: test
  training.heads: 1
  training.refit: false
methods:
  none: {name: none}
  unifast: {name: unifast}
  optfast: {name: optfast}
  no variance constraint: {name: unifast, options: {variance_constraint: false}}
  diagonal kept: {name: unifast, options: {structure: with-diagonal}}
  covariance-based: {name: unifast, options: {structure: covariance}}
  no structure term: {name: unifast, options: {structure_weight: 0}}
conditions:
  whole: {}
  80% hidden: {hidden_labels: 0.8}
