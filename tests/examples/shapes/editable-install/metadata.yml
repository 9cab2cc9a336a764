name: Shape editable-install
authors: Test team
email: team@example.org
