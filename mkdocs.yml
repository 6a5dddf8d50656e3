site_name: chc
site_description: Learn competitive hierarchical clustering, and run it on streams
use_directory_urls: false
exclude_docs: |
  results/
  support/

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: { icon: material/weather-night, name: Use the dark theme }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: { icon: material/weather-sunny, name: Use the light theme }

extra_css: [assets/site.css]
extra_javascript: [assets/player.js]

plugins:
  - search
  - markdown-exec
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            members_order: source
            show_root_heading: true
            show_source: false

markdown_extensions:
  - pymdownx.details
  - pymdownx.highlight
  - pymdownx.snippets: { check_paths: true }
  - pymdownx.superfences
  - toc: { permalink: true }

validation:
  anchors: warn
  omitted_files: warn

nav:
  - Start: index.md
  - Learn:
      - How it works: how-it-works.md
      - Step through a run: player.md
      - The papers: papers.md
  - Worked examples:
      - Spirals: examples/spirals.md
      - eps and threshold: examples/parameters.md
      - DSV by hand: examples/dsv.md
      - How CHC() chooses: examples/choice.md
      - A drifting stream: examples/drift.md
      - River, frames and scikit-learn: examples/river.md
      - Reference against stream: examples/reference-and-stream.md
      - Save and resume: examples/saving.md
      - Shards on Dask: examples/dask.md
  - Benchmarks:
      - Quality: benchmarks/quality.md
      - Speed and memory: benchmarks/speed.md
      - Validation: benchmarks/validation.md
  - Reference:
      - What the learner promises: reference/learner.md
      - Limits: reference/limits.md
      - API: reference/api.md
      - Command line: reference/cli.md
      - Saved models: reference/format.md
  - Contributing: contributing.md
  - Changelog: changelog.md
