name: vision

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  benchmarks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/visiontest
          key: visiontest-${{ hashFiles('requirements.txt') }}
      # requirements.txt lists visiontest and whatever your algorithm needs.
      - run: pip install -r requirements.txt
      # The verdicts also appear on the run's summary page.
      - run: python -m pytest --html=report.html --self-contained-html --vision-summary=summary.md
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: vision-report
          path: |
            report.html
            summary.md
