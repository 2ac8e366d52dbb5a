"""From files, layouts, labels and sheets to a Dataset."""
