name: vision

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main, master]

permissions:
  contents: read

jobs:
  benchmarks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          lfs: true
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - uses: actions/cache@v6
        with:
          path: ~/.cache/visiontest
          key: visiontest-${{ hashFiles('requirements-vision.txt') }}
      - run: python -m pip install -r requirements-vision.txt
      # A pull request is held to the baselines of its base branch, so it cannot approve itself by rewriting them.
      # To accept an intended drop, rewrite them and add this label.
      - if: github.base_ref && !contains(github.event.pull_request.labels.*.name, 'accept-vision-change')
        run: echo "PYTEST_ADDOPTS=--vision-against=origin/$GITHUB_BASE_REF" >> "$GITHUB_ENV"
      # The verdicts also appear on the run's summary page.
      - run: python -m pytest tests/test_vision.py --html=report.html --self-contained-html --vision-summary=summary.md
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: vision-report
          path: |
            report.html
            summary.md
