# The model that ships in the package. docs/starter.md lists its corpora and says why it is so.
data:
  labels: [neutral, happy, sad, angry, fearful, disgusted, surprised]
encoders:
  text:
    name: sentence-transformers/all-distilroberta-v1
    revision: 842eaed40bee4d61673a81c92d5689a8fed7a09f
    layers: [4, 5, 6]
  audio:
    name: openai/whisper-base
    revision: e37978b90ca9030d5170a5c07aadb050351a65bb
    layers: [1, 2, 3, 4, 5, 6]
    levelled: true
  visual:
    name: facebook/dinov2-small
    revision: ed25f3a31f01632728cabb09d1542f84ab7b0056
    layers: [9, 10, 11, 12]
    frames: 4
    size: 168
    thumbnail: 48
fusion:
  name: experts
  prior: [5, 1.2, 1, 1, 0.8, 0.8, 1]
  text:
    shrinkage: 2
    prior: [2.4, 1.4, 1, 1.1, 0.5, 0.5, 1.4]
    leak: 0.5
  audio:
    shrinkage: 1
    nuisance: 0.3
    calibration: matrix
    full_seconds: 1.5
    prior: [3.5, 1, 1, 1, 1, 1, 1]
    leak: 0.7
  visual:
    shrinkage: 0.02
    prior: [19, 25, 17, 14, 14, 1.5, 11]
    say: 0.3
    leak: 0.5
    muted: [6] # an open mouth is talk, not surprise
objective: {name: unifast, weight: 0.2}
training: {epochs: 1, batch_size: 256, learning_rate: 0.000005, weight_decay: 0}
unsure_below: 0.3
