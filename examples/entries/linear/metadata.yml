# The name is shown on the leaderboard. Only the organizers see the email.
name: Linear model
authors: SR Arena examples
email: examples@example.org
description: |
  Ordinary least squares on all features. The entry to start from.
  Licence: BSD-3-Clause (scikit-learn)
url: https://scikit-learn.org/stable/modules/linear_model.html
