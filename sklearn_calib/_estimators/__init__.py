"""The public classes and scorers: parameters, docstring, and which map."""
