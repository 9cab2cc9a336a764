name: missing-pip-package
authors: [Test team]
email: team@example.org
description: Asks pip for a release that does not exist.
url: https://example.org
