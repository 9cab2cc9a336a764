# The SRBench competition at GECCO 2023, with its two tracks and its way of ranking.
# Its test rows were never published, so bring four tables: each is split into training and test rows.
# The training tables of the performance track are in the repository of any of that year's entries.
slug: srbench-2023
title: SRBench 2023
summary: >-
  The 2023 competition: download the training rows, find formulas with any tool, and send them with a short
  report. One track ranks accuracy and size, and in the other a jury scores the interpretation.
rules: srbench-2023

tracks:
  - slug: performance
    title: Performance
    description: >-
      Send one formula for each dataset, and a PDF of up to four pages on how you found them. On each dataset,
      entries are ranked on R² and on the number of nodes. The score is the harmonic mean of all those ranks.
    takes: formulas
    report: required
    criteria: [accuracy, nodes]
    aggregate: harmonic
    datasets:
      - file: dataset_1.csv
      - file: dataset_2.csv
      - file: dataset_3.csv

  - slug: interpretability
    title: Interpretability
    description: >-
      Send a formula for one real dataset, and a PDF of four pages on what it tells about the data. Any further
      formulas go into the PDF.
    takes: formulas
    report: required
    jury:
      low: 1
      high: 5
      looks_for: >-
        The jury weighs how fully the pipeline is told, how easily the formula is read, and what the analysis
        finds, above all where only a formula could have shown it.
    datasets:
      - file: dataset.csv
