# A config as it stands, ensemble and all: what its objective adds, and what one model for every
# subset of the modalities costs.
seeds: 5
settings:
  simulate.missing_in: test
methods:
  none: {name: none}
  unifast: {name: unifast}
conditions:
  whole: {}
  80% hidden: {hidden_labels: 0.8}
  text: {subset: [text]}
  audio: {subset: [audio]}
  visual: {subset: [visual]}
  trained on text: {subset: [text], missing_in: all}
  trained on audio: {subset: [audio], missing_in: all}
  trained on visual: {subset: [visual], missing_in: all}
