name: failing-install
authors: [Test team]
email: team@example.org
description: Has an install script that fails.
url: https://example.org
