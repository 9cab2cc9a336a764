# The 2022 SRBench competition, "Interpretable Symbolic Regression for Data Science".
# The PMLB tables are taken from the data folder, or else fetched by name. The six files of the
# real-world track (from cavalab/srbench) must be in the data folder or below it.
slug: srbench-2022
title: SRBench 2022
summary: >-
  Interpretable symbolic regression for data science: beat a linear model, solve five synthetic tasks,
  and win an expert's trust on real data.
rules: srbench-2022
late_entries: true
pages:
  About: |
    A rerun of the 2022 SRBench competition, scored as it was then.

    1. **Qualification.** Beat linear regression on more of 20 datasets than you lose on.
    2. **Synthetic track.** Five tasks, ranked on accuracy, simplicity and a score for each task.
    3. **Real-world track.** Forecast an epidemic with a formula that an expert trusts.

    A fit has 1 hour for up to 1,000 training rows and 10 hours above that.
    An entry that arrives after the deadline is assessed in the qualification only.

tracks:
  - slug: qualification
    title: Qualification
    description: An entry goes on where its accuracy beats linear regression on more datasets than it loses on.
    kind: qualification
    trials: 5
    seeds: [24305, 8356, 16130, 24399, 2804]
    budget: &budget
      - {up_to_rows: 1000, seconds: 1 h}
      - {seconds: 10 h}
    cores: 4
    memory_mb: 16384
    datasets:
      - pmlb: 197_cpu_act
        sha256: d00fd6bac2eda0821a04ff10277663d211127745a19a474c0feee41a16914fdc
      - pmlb: 215_2dplanes
        sha256: ae5fc47c8b6d2aa8022890876e7f5f29fbc0220857cf6e38fe484c71a4ca108d
      - pmlb: 218_house_8L
        sha256: 034378d7304b89725c914779ed819b6d22e62f60f15d1eac774c4a1244bbc790
      - pmlb: 225_puma8NH
        sha256: 0be6203e167cc5e7b038368dbfe0a7790d5dc423c9d7e42887907c5c03f81c27
      - pmlb: 227_cpu_small
        sha256: 2d1386a66ab4548b5bdfc95581a77d5fd21852094da5ad2a7844b04e47e1e612
      - pmlb: 294_satellite_image
        sha256: 4a65cdd640642af2c5d3c6a53b61e563156feb14bd26486dc9d5f47140c0690f
      - pmlb: 556_analcatdata_apnea2
        sha256: 95cee5abe3479338a52c419567b944199c6c6cef629d1111de7b1d2afe0b2b08
      - pmlb: 557_analcatdata_apnea1
        sha256: 39628a3401b9ebfe2b4da629e0182736917694bf6f793dd4be821343459fca1e
      - pmlb: 564_fried
        sha256: f64bb4a6d214a59a50b70b0f3270e334725b6cc010443a484cc751b595a46fe9
      - pmlb: 573_cpu_act
        sha256: 39b3699aedee17aee7a01a460e325b5812df6d769b2a5b9f6bed35f04307b022
      - pmlb: 579_fri_c0_250_5
        sha256: d32597bb1043df296ac3be1fff926646b26f268f89185310ea898e59b5fff896
      - pmlb: 581_fri_c3_500_25
        sha256: c894c39ab4164e11c82c792b5774d990ee12da947e74348ebe96138643586278
      - pmlb: 582_fri_c1_500_25
        sha256: 7e6adcc066efe13d876fc6fcb124846abff5cef3893a79267afb5224d963d90a
      - pmlb: 584_fri_c4_500_25
        sha256: 7a709393b5d54b8b08330c0f11921b9c5fd7b91ca835ac359aa239377cfdd1f5
      - pmlb: 586_fri_c3_1000_25
        sha256: 30e1ff10a1b395027a93215492f6169ab6fef904da29bf16e88412c33a07d5d6
      - pmlb: 590_fri_c0_1000_50
        sha256: eba9b09813cd0bc18c3b43f4e7bf9a8350dd0429228d1715cf98f72575914216
      - pmlb: 593_fri_c1_1000_10
        sha256: e25c8392e2234206a80a2f9b9488906b9875b47f0bedbd055c36cf26e0a93bfd
      - pmlb: 595_fri_c0_1000_10
        sha256: 68f0a5b79e4bf5b23e812ca4a1fe431fc754d5c3955d02ce8d2951fae449ffdf
      - pmlb: 654_fri_c0_500_10
        sha256: 97c5134b825cef5fc2df40ee26c69a2c7406ab3a738b7b89ee60142a392a1619
      - pmlb: 666_rmftsa_ladata
        sha256: 955f006886606699ceab5fb38693e4fe10f74f450a2fd6dfd75af09b8b134d31

  - slug: synthetic
    title: Synthetic track
    description: Find the exact formula, select features, escape local optima, extrapolate, and withstand noise.
    after: qualification
    trials: 10
    seeds: &seeds [24305, 8356, 16130, 24399, 2804, 32373, 25941, 8068, 32163, 19397]
    criteria: [accuracy, simplicity, task]
    budget: *budget
    cores: 8
    memory_mb: 16384
    datasets:
      - name: exact_formula_easier
        group: Exact formula
        difficulty: easier
        task: solution
        generate:
          formula: 0.4*x1*x2 - 1.5*x1 + 2.5*x2 + 1
          features: 10
          train: {rows: 1000, uniform: [-5, 5]}
          test: {rows: 1000}
      - name: exact_formula_easy
        group: Exact formula
        difficulty: easy
        task: solution
        generate:
          formula: 0.4*x1*x2 - 1.5*x1 + 2.5*x2 + 1 + log(30*x3**2)
          features: 10
          train: {rows: 1000, uniform: [-5, 5]}
          test: {rows: 1000}
      - name: exact_formula_medium
        group: Exact formula
        difficulty: medium
        task: solution
        generate:
          formula: (0.4*x1*x2 - 1.5*x1 + 2.5*x2 + 1)/(1 + 0.2*(x1**2 + x2**2))
          features: 5
          train: {rows: 1000, uniform: [-5, 5]}
          test: {rows: 1000}
      - name: exact_formula_hard
        group: Exact formula
        difficulty: hard
        task: solution
        generate:
          formula: (5.5*sin(x1 + x2) + 0.4*x1*x2 - 1.5*x1 + 2.5*x2 + 1)/(1 + 0.2*(x1**2 + x2**2))
          features: 2
          train: {rows: 1000, uniform: [-5, 5]}
          test: {rows: 1000}

      - name: featureselection_easy
        group: Feature selection
        difficulty: easy
        task: absence
        generate: &featureselection
          formula: 0.11*x1**3 + 0.91*x3*x5 + 0.68*x7*x9 + 0.26*x11**2*x13 + 0.13*x15*x17*x19
          features: 20
          irrelevant: [x2, x4, x6, x8, x10, x12, x14, x16, x18, x20]
          train: {rows: 500, uniform: [-10, 10]}
          test: {rows: 500}
          noise: 0.025
      - name: featureselection_medium
        group: Feature selection
        difficulty: medium
        task: absence
        generate: {<<: *featureselection, noise: 0.05}
      - name: featureselection_hard
        group: Feature selection
        difficulty: hard
        task: absence
        generate: {<<: *featureselection, noise: 0.1}

      - name: localopt_easy
        group: Local optima
        difficulty: easy
        task: absence
        generate:
          formula: 0.77*x1*x2 + 1.52*x2*x3 + 1.2*x4**2
          features: 5
          stand_ins: [0.77*x1*x2, 1.52*x2*x3, 1.2*x4**2]
          stand_in_noise: 0.1
          train: {rows: 100, uniform: [-5, 5]}
          test: {rows: 900}
      - name: localopt_medium
        group: Local optima
        difficulty: medium
        task: absence
        generate:
          formula: 0.77*x1*x2 + 1.52*x2*x3 + 1.2*x4**2 + 0.31*x1*x4*x5
          features: 5
          stand_ins: [0.77*x1*x2, 1.52*x2*x3, 1.2*x4**2, 0.31*x1*x4*x5]
          stand_in_noise: 0.1
          train: {rows: 100, uniform: [-5, 5]}
          test: {rows: 900}
      - name: localopt_hard
        group: Local optima
        difficulty: hard
        task: absence
        generate:
          formula: 0.77*x1*x2 + 1.52*x2*x3 + 1.2*x4**2 + 0.31*x1*x4*x5 + 0.23*x3*x4*x5
          features: 5
          stand_ins: [0.77*x1*x2, 1.52*x2*x3, 1.2*x4**2, 0.31*x1*x4*x5, 0.23*x3*x4*x5]
          stand_in_noise: 0.1
          train: {rows: 100, uniform: [-5, 5]}
          test: {rows: 900}

      - name: extrapolation_easy
        group: Extrapolation
        difficulty: easy
        task: accuracy
        generate: &extrapolation
          formula: erf(0.22*x) + 0.17*sin(5.5*x)
          features: [x]
          train: {grid: [-15, 15], step: 0.1}
          test: {grid: [15.1, 40], step: 0.1}
          noise: 0.025
      - name: extrapolation_medium
        group: Extrapolation
        difficulty: medium
        task: accuracy
        generate: {<<: *extrapolation, noise: 0.05}
      - name: extrapolation_hard
        group: Extrapolation
        difficulty: hard
        task: accuracy
        generate: {<<: *extrapolation, noise: 0.1}

      - name: noise_easy
        group: Noise
        difficulty: easy
        task: accuracy
        generate: &noise
          formula: (0.11*x1**4 - 1.4*x1**3)/(0.68*x1**2 + 1)
          features: 1
          train: {grid: [-10, 10], step: 0.4}
          test: {rows: 949, uniform: [-10, 10]}
          noise: 0.05
      - name: noise_medium
        group: Noise
        difficulty: medium
        task: accuracy
        generate: {<<: *noise, noise: 0.1}
      - name: noise_hard
        group: Noise
        difficulty: hard
        task: accuracy
        generate: {<<: *noise, noise: 0.15}

  - slug: real-world
    title: Real-world track
    description: Forecast COVID-19 cases, hospitalisations and deaths in New York. Experts rate each formula for trust.
    after: qualification
    trials: 10
    seeds: *seeds
    criteria: [accuracy, simplicity, task]
    budget: *budget
    cores: 8
    memory_mb: 16384
    datasets:
      - name: covid_cases
        train: 135_NY_value_cases_14_14_train.csv
        test: 135_NY_value_cases_14_14_test.csv
        target: value_cases
        drop: [date]
        task: trust
      - name: covid_hosp
        train: 135_NY_value_hosp_14_14_train.csv
        test: 135_NY_value_hosp_14_14_test.csv
        target: value_hosp
        drop: [date]
        task: trust
      - name: covid_deaths
        train: 135_NY_value_deaths_14_14_train.csv
        test: 135_NY_value_deaths_14_14_test.csv
        target: value_deaths
        drop: [date]
        task: trust
