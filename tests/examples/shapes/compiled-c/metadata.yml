name: Shape compiled-c
authors: Test team
email: team@example.org
