"""Releases, published scales, and ASA to RSA and back."""

from triasa.reference.maxima import Reference

__all__ = ["Reference"]
