name: syntax-error
authors: [Test team]
email: team@example.org
description: Is not valid Python.
url: https://example.org
