# MELD, on its published splits.
encoders:
  text: {name: FacebookAI/roberta-large, layers: [12, 16, 20]}
fusion:
  window: 4
  input_dropout: 0.5
objective:
  weight: 0.3
training:
  heads: 3
  patience: 3
  batch_size: 256
