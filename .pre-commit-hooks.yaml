- id: derive-check
  name: derive check
  description: Find wrong steps in the mathematics of lecture notes
  entry: derive check --fail-only-if-refuted
  verbose: true
  language: python
  files: (?i)\.(tex|md|markdown|qmd|rmd|ipynb)$
