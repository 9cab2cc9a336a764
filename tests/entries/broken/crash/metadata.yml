name: crash
authors: [Test team]
email: team@example.org
description: Raises an error in fit.
url: https://example.org
