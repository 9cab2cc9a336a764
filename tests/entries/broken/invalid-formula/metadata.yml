name: invalid-formula
authors: [Test team]
email: team@example.org
description: Names a feature by its position.
url: https://example.org
