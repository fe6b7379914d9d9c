"""`unifast analyze`: each analysis as tables and a figure."""
