# SRSD-Feynman (Matsubara, Chiba, Igarashi and Ushiku, 2024). Every problem is generated.
# SRSD's scripts fix no seeds and no budget, so the trials and the time here are this preset's own.
slug: srsd
title: SRSD
summary: >-
  Symbolic regression for scientific discovery: recover 120 laws of physics at their real scales, with and
  without dummy features.
# The symbolic test of 2021 would round constants such as 6.674e-11 to zero.
rules: standard

tracks:
  - &track
    slug: easy
    title: Easy
    revealed: true
    trials: 1
    criteria: [edit_distance, task, exact]
    scaling: "off"
    budget: 1 h
    memory_mb: 16384
    datasets: [{suite: srsd-easy, version: 1}]
  - {<<: *track, slug: medium, title: Medium, datasets: [{suite: srsd-medium, version: 1}]}
  - {<<: *track, slug: hard, title: Hard, datasets: [{suite: srsd-hard, version: 1}]}
  - {<<: *track, slug: easy-dummy, title: Easy with dummies, datasets: [{suite: srsd-easy-dummy, version: 1}]}
  - {<<: *track, slug: medium-dummy, title: Medium with dummies, datasets: [{suite: srsd-medium-dummy, version: 1}]}
  - {<<: *track, slug: hard-dummy, title: Hard with dummies, datasets: [{suite: srsd-hard-dummy, version: 1}]}
