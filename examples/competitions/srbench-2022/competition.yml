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
      - {suite: synthetic-2022, version: 1}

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
