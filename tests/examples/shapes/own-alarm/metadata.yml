name: Shape own-alarm
authors: Test team
email: team@example.org
