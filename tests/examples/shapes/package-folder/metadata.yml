name: Shape package-folder
authors: Test team
email: team@example.org
