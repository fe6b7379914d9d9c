# Noise in the test's sound, and wrong labels in training.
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
  feature noise: {audio_noise: 0.3}
  waveform noise: {waveform: noise}
  telephone band: {waveform: telephone}
  20% wrong labels: {corrupted_labels: 0.2}
