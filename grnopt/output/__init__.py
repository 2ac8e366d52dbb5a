"""The result folder, exports, plots and the report."""
