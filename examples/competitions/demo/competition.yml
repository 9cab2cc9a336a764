slug: demo
title: SR Arena demo
summary: >-
  A small competition to look around in. Its example entries were uploaded, built, run and scored
  on this machine, the same way as yours will be.
pages:
  How to take part: |
    The quickest way is the [formula track](/competitions/demo/submit/formulas): create an account, type a formula,
    and it is on the board a few seconds later. To enter a method as code:

    1. Create an account.
    2. Download the starter entry, and change `regressor.py`.
    3. Upload it. You can watch its environment being built, and read the log of its public check.
    4. Sign in as the organizer, whose password is in the terminal, to read the entry and approve it.
    5. Workers run it on the datasets, and it appears on each leaderboard as its runs end.
moderation: before-runs

tracks:
  - slug: hidden
    title: Hidden track
    description: One real table and two generated tasks. Their names and formulas are secret until the reveal.
    trials: 2
    budget: 5
    grace_seconds: 20
    datasets:
      - sklearn: diabetes
        group: Real data
      - name: saddle
        group: Exact formula
        task: solution
        generate:
          formula: 1.5*x1*x2 - 0.8*x3**2 + 2
          features: 4
          train: {rows: 200, uniform: [-3, 3]}
          test: {rows: 200}
      - name: ripple
        group: Feature selection
        task: absence
        generate:
          formula: 3*sin(x1) + x3*x5
          features: 8
          train: {rows: 200, uniform: [-2, 2]}
          test: {rows: 200}
          noise: 0.05

  - slug: practice
    title: Practice track
    description: Revealed from the start, so every dataset, formula and trial is open to read.
    revealed: true
    trials: 2
    budget: 5
    grace_seconds: 20
    datasets:
      - name: kinetic-energy
        group: Exact formula
        difficulty: easy
        task: solution
        generate:
          formula: 0.5*mass*speed**2
          features: [mass, speed]
          train: {rows: 150, uniform: [1, 5]}
          test: {rows: 150}
      - name: saturation
        group: Extrapolation
        difficulty: hard
        task: accuracy
        generate:
          formula: 4*dose/(1.5 + dose)
          features: [dose]
          train: {rows: 100, uniform: [0, 6]}
          test: {rows: 100, uniform: [3, 10]}
          noise: 0.01

  - slug: incomplete
    title: Incomplete data
    description: >-
      A fifth of the values of some training features are blanked. An entry may fill them with its own
      `impute`, and is ranked on how close it comes, beside accuracy and simplicity.
    trials: 2
    budget: 5
    grace_seconds: 20
    datasets:
      - name: diabetes-with-gaps
        sklearn: diabetes
        group: Real data
        task: imputation
        gaps: 0.2

  - slug: formulas
    title: Formula track
    description: >-
      No code is needed here. Download the rows, or just guess, and type a formula. Try `2*sqrt(length)`, and
      then see what the angle adds.
    takes: formulas
    skip_approval: true
    criteria: [accuracy, nodes]
    datasets:
      - name: pendulum
        description: Simulated timings of a weight that swings on a string, with a little noise.
        columns:
          length: The string's length, in m
          angle: The angle at which it is let go, in radians
          mass: The weight's mass, in kg
          target: The time of one full swing, in s
        generate:
          formula: 2*pi*sqrt(length/9.81)*(1 + angle**2/16)
          features: [length, angle, mass]
          train: {rows: 200, uniform: [0.1, 3], ranges: {angle: [0.05, 1.5]}}
          test: {rows: 400}
          noise: 0.001
