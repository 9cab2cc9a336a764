name: missing-module
authors: [Test team]
email: team@example.org
description: Imports what it has not installed.
url: https://example.org
