- id: derive-check
  name: derive check
  description: Find the false steps in LaTeX, Markdown and notebooks.
  entry: derive check --quiet
  language: python
  files: '(?i)\.(tex|md|qmd|rmd|rnw|ipynb)$'
  verbose: true  # or doubtful steps, which do not fail the hook, would not be shown
  require_serial: true  # derive check uses every core itself
