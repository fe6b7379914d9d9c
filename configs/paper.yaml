# The paper's host model, MultiEMO with SWFC. A batch is about 64 IEMOCAP dialogues.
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
  name: multiemo
  width: 256
  window: 0
  dropout: 0.0
  input_dropout: 0.0
  modality_dropout: 0.0
  unimodal_weight: 0.0
objective:
  name: unifast
  weight: 0.4
  options: {}
training:
  heads: 1
  refit: false
  epochs: 100
  patience: 15
  batch_size: 3072
  learning_rate: 0.0001
  weight_decay: 0.0
  device: auto
  processes: 1
