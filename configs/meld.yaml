# MELD, on its published splits.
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
    name: FacebookAI/roberta-large
    revision: null
    layers:
    - 12
    - 16
    - 20
  audio:
    name: openai/whisper-base
    revision: null
    layers: null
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
  window: 4
  dropout: 0.2
  input_dropout: 0.5
  modality_dropout: 0.2
  unimodal_weight: 1.0
objective:
  name: unifast
  weight: 0.3
  options: {}
training:
  heads: 3
  refit: false
  epochs: 40
  patience: 3
  batch_size: 256
  learning_rate: 0.001
  weight_decay: 0.05
  device: auto
  processes: 1
