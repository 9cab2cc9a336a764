name: Shape cloned-source
authors: Test team
email: team@example.org
