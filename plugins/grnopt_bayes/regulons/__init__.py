"""What a prior adds to the `bayes` screen: its regulons are extended and weighed, and give activities.

profiles, prior -> neighbours -> evidence -> weights -> edges -> activities -> switches, kinetics
"""

from .screening import informed

__all__ = ["informed"]
