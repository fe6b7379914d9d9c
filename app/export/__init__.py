"""A model as ONNX graphs: for `unifast export`, and kept in the cache for scoring on a CPU."""
