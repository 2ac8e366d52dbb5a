site_name: grnopt
theme: readthedocs
nav:
  - Tutorials:
      - index.md
      - rnaseq.md
      - glossary.md
  - Your data:
      - input.md
      - inputs.md
      - priors.md
      - cells.md
      - corrections.md
  - Results:
      - report.md
      - responses.md
      - predictions.md
      - output.md
  - Running it:
      - choosing.md
      - commands.md
      - long-runs.md
  - Methods:
      - methods/bayes.md
      - methods/s-system.md
      - methods/pio.md
      - methods/hill-nsga2.md
      - methods/micorps.md
      - methods/baselines.md
  - For researchers:
      - plugins.md
      - stages.md
      - compare.md
      - datasets.md
      - api.md
      - architecture.md
      - benchmarks.md
markdown_extensions: [tables, fenced_code]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            members_order: source
            show_root_heading: true
            show_if_no_docstring: true
            show_source: false
            filters: ["!^_"]
