name: missing-conda-package
authors: [Test team]
email: team@example.org
description: Asks conda for a release that does not exist.
url: https://example.org
