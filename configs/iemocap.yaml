# IEMOCAP: six classes, Session 5 as the test. Add data.folds=5 to leave one session out.
encoders:
  text: {name: FacebookAI/roberta-base, layers: [4, 8, 12]}
fusion:
  input_dropout: 0.7
  discriminant_weight: 0.25
training:
  heads: 5
  refit: true
  patience: 5
  batch_size: 384
  learning_rate: 0.002
