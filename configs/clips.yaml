# Single acted clips with no context: RAVDESS and CREMA-D.
encoders:
  audio: {name: openai/whisper-small, layers: [5, 6, 7, 8]}
fusion:
  window: 0
  unimodal_weight: 0.5
training:
  refit: true
  epochs: 80
  patience: 10
  learning_rate: 0.002
