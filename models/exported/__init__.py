"""A model as ONNX files. `contents` and `runtime` run it with no torch; the rest write it."""
