"""Fitting models. Prediction never imports this package."""
