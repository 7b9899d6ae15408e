"""Fit and compare models of how people plan.

The names below load when first used, so that importing planfit is quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
