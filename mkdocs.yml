site_name: triasa
site_description: Solvent accessibility of protein residues
strict: true
validation:
  omitted_files: warn
  anchors: warn
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}
hooks: [scripts/docs_hooks.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            docstring_section_style: list
            merge_init_into_class: true
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - install.md
  - tutorial.md
  - switching.md
  - Structures:
      - measuring.md
      - interfaces.md
      - ensembles.md
      - variants.md
      - dssp.md
      - pictures.md
      - fetching.md
      - input-files.md
  - From area to RSA:
      - normalising.md
      - tables.md
  - Your own database:
      - loading.md
      - database.md
      - cookbook.md
      - releases.md
      - report.md
      - scale.md
  - Prediction:
      - predicting.md
      - training.md
  - Reference:
      - python.md
      - reference/api.md
      - reference/commands.md
      - methods.md
      - glossary.md
      - architecture.md
  - Validation:
      - validation/dssp.md
      - validation/areas.md
      - validation/interfaces.md
      - validation/ensembles.md
      - validation/variants.md
      - validation/references.md
      - validation/paper.md
      - validation/model-card.md
      - validation/prediction.md
      - validation/experiments.md
      - validation/benchmarks.md
      - validation/structure-speed.md
      - validation/loading.md
      - validation/scale.md
