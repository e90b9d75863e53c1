site_name: spanscore
site_description: Evaluate named entity recognition
site_dir: build/site
strict: true
use_directory_urls: false  # so that the pages open from the disk

theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from the network
  navigation_depth: 3
extra_css: [site.css]

# These come first, in this order. scripts/manual.py adds every other page to its section.
nav:
  - index.md
  - tutorial.md
  - Guides:
      - guides/evaluate.md
      - guides/trainer.md
      - guides/spaces.md
      - guides/datasets.md
      - guides/seqeval.md
      - guides/benchmarks.md
      - guides/crossner.md
      - guides/ace2005.md
      - guides/openner.md
      - guides/klue.md
      - guides/fine-grained.md
      - guides/zero-shot.md
      - guides/familiarity.md
      - guides/own-files.md
      - guides/python.md
      - guides/app.md
      - guides/scale.md
      - guides/discontinuous.md
      - guides/models.md
      - guides/llms.md
      - guides/training.md
      - guides/robustness.md
      - guides/cost.md
      - guides/errors.md
      - guides/slices.md
      - guides/report.md
      - guides/export.md
      - guides/thresholds.md
      - guides/release-gates.md
      - guides/redaction.md
      - guides/data.md
      - guides/gold-set.md
      - guides/audit.md
      - guides/overlap.md
  - Reference:
      - reference/python.md
      - reference/commands.md
  - Metric cards: []
  - Dataset cards: []
  - CHANGELOG.md
  - architecture.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

hooks: [scripts/manual.py]

markdown_extensions:
  - pymdownx.superfences
  - pymdownx.highlight: {noclasses: true}
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [scripts/manual.py]
            docstring_section_style: list
            docstring_options: {warn_missing_types: false, returns_multiple_items: false}
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_root_full_path: false
            show_signature_annotations: true
            show_source: false
