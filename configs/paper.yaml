# The paper's host model, MultiEMO with SWFC. A batch is about 64 IEMOCAP dialogues.
fusion:
  name: multiemo
  width: 256
  dropout: 0.0
objective:
  weight: 0.4
training:
  epochs: 100
  patience: 15
  batch_size: 3072
  learning_rate: 0.0001
  weight_decay: 0.0
