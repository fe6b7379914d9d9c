"""`unifast train --from`: a trained model, and data with few labels or none."""
