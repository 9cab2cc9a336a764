name: no-est
authors: [Test team]
email: team@example.org
description: Defines no estimator.
url: https://example.org
