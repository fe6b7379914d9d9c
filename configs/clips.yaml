# Single acted clips with no context: RAVDESS and CREMA-D.
seed: 0
data:
  modalities: null
  labels: null
  folds: null
  validation_share: 0.15
  test_share: 0.2
  split_seed: 0
  iemocap_classes: 6
  iemocap_context: labelled
simulate:
  hidden_labels: 0.0
  corrupted_labels: 0.0
  missing_rate: 0.0
  subset: null
  drop_one: false
  audio_noise: 0.0
  missing_in: all
encoders:
  text:
    name: distilbert/distilroberta-base
    revision: null
    layers: null
  audio:
    name: openai/whisper-small
    revision: null
    layers:
    - 5
    - 6
    - 7
    - 8
  visual:
    name: facebook/dinov2-small
    revision: null
    layers: null
    frames: 8
    size: 168
    detector: cascade
tuning:
  layers: {}
  epochs: 3
  batch_size: 16
  learning_rate: 5.0e-05
fusion:
  name: context
  width: 128
  window: 0
  dropout: 0.2
  input_dropout: 0.6
  modality_dropout: 0.2
  unimodal_weight: 0.5
objective:
  name: unifast
  weight: 1.0
  options: {}
training:
  heads: 3
  refit: true
  epochs: 80
  patience: 10
  batch_size: 128
  learning_rate: 0.002
  weight_decay: 0.05
  device: auto
  processes: 1
