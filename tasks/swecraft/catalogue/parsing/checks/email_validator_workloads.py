"""email-validator checking a sign-up list, without DNS."""

from email_validator import EmailNotValidError, validate_email
from idna import uts46data  # noqa: F401  Imported at first use, which is start-up cost.

NAMES = ["ana", "bo.li", "chidi+news", "dagný", "emre_k"]
DOMAINS = ["mail.org", "bücher.de", "пример.рф", "post-office.co.uk", "café.fr", "-bad.com"]


def workload_sign_ups(rng):
    seen = []
    for _ in range(60):
        address = f"{rng.choice(NAMES)}@mx{rng.randrange(99)}.{rng.choice(DOMAINS)}"
        try:
            checked = validate_email(address, check_deliverability=False)
            seen.append((checked.normalized, checked.ascii_domain))
        except EmailNotValidError as error:
            seen.append(str(error))
    return seen
