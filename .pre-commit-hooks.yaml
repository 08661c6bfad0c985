- id: derive-check
  name: derive check
  description: Find wrong steps in the mathematics of lecture notes
  entry: derive check
  language: python
  files: (?i)\.(tex|md|markdown|qmd|rmd|ipynb)$
