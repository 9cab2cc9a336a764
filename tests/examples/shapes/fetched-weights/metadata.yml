name: Shape fetched-weights
authors: Test team
email: team@example.org
