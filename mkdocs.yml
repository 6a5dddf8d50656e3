site_name: chc
site_description: Learn competitive hierarchical clustering, and run it on streams
use_directory_urls: false
exclude_docs: |
  results/
  support/

theme:
  name: material
  font: false
  features: [navigation.footer, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: { icon: material/weather-night, name: Use the dark theme }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: { icon: material/weather-sunny, name: Use the light theme }

extra:
  # Fetches the playground's Python into docs/assets, before MkDocs lists the files to copy.
  runtime: !!python/object/apply:docs.support.runtime.fetch []

extra_css: [assets/site.css, assets/playground/playground.css]
extra_javascript:
  - assets/copy.js
  - assets/search.js
  - assets/tables.js
  - assets/playground/scene.js
  - assets/playground/watch.js

plugins:
  - search:
      # A minus sign before a digit belongs to it: see assets/search.js.
      separator: '[\s,:;!?=\[\]()"/-]+|−(?!\d)|\.(?!\d)'
  - markdown-exec:
      languages: [python]
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            extensions: [docs/support/defaults.py]
            heading_level: 3
            line_length: 72
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            show_root_heading: true
            show_source: false

markdown_extensions:
  - pymdownx.details
  - pymdownx.highlight
  - pymdownx.snippets: { check_paths: true }
  - pymdownx.superfences:
      custom_fences:
        - &run
          name: python
          class: example
          validator: !!python/name:docs.support.examples.accepts
          format: !!python/name:docs.support.examples.render
        - { <<: *run, name: sh }
  - toc: { permalink: true }

validation:
  anchors: warn
  omitted_files: warn

nav:
  - Start: index.md
  - Answers: answers.md
  - Learn:
      - How it works: how-it-works.md
      - A point at a time: a-point-at-a-time.md
      - Playground: player.md
      - Watch CHC(): watch.md
      - How CHC() chooses: examples/choice.md
      - The papers: papers.md
  - Worked examples:
      - Spirals: examples/spirals.md
      - eps and threshold: examples/parameters.md
      - DSV by hand: examples/dsv.md
      - A drifting stream: examples/drift.md
      - An alarm on a sensor: examples/alarm.md
      - A recorded water pipe: examples/water.md
      - New kinds of log message: examples/topics.md
      - How sure, and why: examples/probabilities.md
      - River, frames and scikit-learn: examples/river.md
      - Reference against stream: examples/reference-and-stream.md
      - Save and resume: examples/saving.md
      - Shards on Dask: examples/dask.md
  - Benchmarks:
      - Quality: benchmarks/quality.md
      - Streams: benchmarks/streams.md
      - Speed and memory: benchmarks/speed.md
      - Validation: benchmarks/validation.md
  - Reference:
      - Glossary: reference/glossary.md
      - What the learner promises: reference/learner.md
      - Limits: reference/limits.md
      - API: reference/api.md
      - Command line: reference/cli.md
      - Saved models: reference/format.md
  - Contributing: contributing.md
  - Changelog: changelog.md
