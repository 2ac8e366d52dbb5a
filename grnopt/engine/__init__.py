"""From a rate law to kernels, fitting problems and the search loop."""
