"""The method `s-system`: choose the kinetic orders by an information criterion, and fit them."""
