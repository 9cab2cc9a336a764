# A short contest among the example methods. `python -m benchmarks.methods` creates it and submits them.
slug: methods
title: Nine methods
summary: The example entries, on three PMLB datasets and three of the 2022 synthetic tasks, with a short budget.
moderation: before-runs

tracks:
  - slug: main
    title: Real and synthetic data
    revealed: true
    trials: 1
    seeds: [24305]
    budget: 15
    grace_seconds: 60
    cores: 1
    memory_mb: 4096
    datasets:
      - pmlb: 556_analcatdata_apnea2
        sha256: 95cee5abe3479338a52c419567b944199c6c6cef629d1111de7b1d2afe0b2b08
        group: PMLB
      - pmlb: 579_fri_c0_250_5
        sha256: d32597bb1043df296ac3be1fff926646b26f268f89185310ea898e59b5fff896
        group: PMLB
      - pmlb: 666_rmftsa_ladata
        sha256: 955f006886606699ceab5fb38693e4fe10f74f450a2fd6dfd75af09b8b134d31
        group: PMLB
      - name: exact-formula
        group: Synthetic
        task: solution
        generate:
          formula: 0.4*x1*x2 - 1.5*x1 + 2.5*x2 + 1
          features: 10
          train: {rows: 1000, uniform: [-5, 5]}
          test: {rows: 1000}
      - name: feature-selection
        group: Synthetic
        task: absence
        generate:
          formula: 0.11*x1**3 + 0.91*x3*x5 + 0.68*x7*x9 + 0.26*x11**2*x13 + 0.13*x15*x17*x19
          features: 20
          train: {rows: 500, uniform: [-10, 10]}
          test: {rows: 500}
          noise: 0.025
      - name: noise
        group: Synthetic
        task: accuracy
        generate:
          formula: (0.11*x1**4 - 1.4*x1**3)/(0.68*x1**2 + 1)
          features: 1
          train: {grid: [-10, 10], step: 0.4}
          test: {rows: 949, uniform: [-10, 10]}
          noise: 0.05
