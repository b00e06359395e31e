"""Masking against detect-secrets on made-up secrets, and its growth on text full of clues."""

import random
import string
import tempfile
import time
from pathlib import Path

from detect_secrets import SecretsCollection
from detect_secrets.settings import default_settings

from wakeline.core.masking import mask_secrets

# Each § becomes a random word of the given length. None of these is real.
FORMS = {
    "AKIA§": "16U",
    "aws_secret_access_key = '§'": "40",
    "ghp_§": "36",
    "github_pat_11AAAAAAA0aaaaaaaaaaaa_§": "59",
    "glpat-§": "20",
    "xoxb-123456789012-1234567890123-§": "24",
    "https://hooks.slack.com/services/T00000000/B00000000/§": "24",
    "sk_live_§": "24",
    "sk-proj-§": "48",
    "SG.aaaaaaaaaaaaaaaaaaaaaa.§": "43",
    "sq0csp-§": "43",
    "pypi-AgEIcHlwaS5vcmc§": "80",
    "//registry.example/:_authToken=npm_§": "36",
    "AccountKey=§==": "86",
    "123456789:AA§": "33",
    "§-us12": "32H",
    "SK§": "32H",
    "MTIzNDU2Nzg5MDEyMzQ1Njc4.Gabcde.§": "27",
    " AKC§ ": "60",
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.§": "43",
    "https://deploy:§@git.example/shop": "16",
    "postgres://app:a/§@db/shop": "16",
    'password = "§"': "16",
    "password: §": "16",
    "DB_PASSWORD=ab&§": "16",
    "SECRET_KEY_BASE=§": "32",
    'apiKey := "§"': "24",
    "'password' => '§'": "16",
    "<password>§</password>": "16",
    "Server=db;Uid=sa;Pwd=§;": "16",
    "ALTER USER app IDENTIFIED BY '§'": "16",
    "machine h login me password §": "16",
    "Cookie: theme=dark; sessionid=§": "24",
    "- name: DB_PASSWORD\n  value: §": "16",
    "curl -H 'Authorization: Bearer §' x": "32",
    "mysql -u root -p§ shop": "16",
    'blob = "§"': "48",
    'process.env.JWT_SECRET || "§"': "16",
    'os.environ.get("API_KEY") or "§"': "16",
    "config.token ?? '§'": "16",
    "PASSWORD=${PASSWORD:-§}": "16",
    "DB_PW=§": "16",
    'var token string = "§"': "16",
    'const API_KEY: &str = "§";': "16",
    'ds.setPassword("§");': "16",
    'auth=("admin", "§")': "16",
    'jwt.sign(claims, "§")': "16",
    "root:§@tcp(db:3306)/shop": "16",
    "db:5432:shop:me:§": "16",
    "**Password:** §": "16",
    "| password | § |": "16",
    "the password for staging is §.": "16",
    "my api key is §": "16",
    "gh secret set NPM_TOKEN --body §": "16",
    "echo § | docker login --password-stdin": "16",
    "echo § | sudo -S ls": "16",
    "sqlcmd -S db -U sa -P §": "16",
    "mongosh -u me -p §": "16",
    "keytool -storepass §": "16",
    "requirepass §": "16",
    "set -gx API_KEY §": "16",
    'ConvertTo-SecureString "§" -AsPlainText': "16",
    "X-Auth: §": "16",
    'page.fill("#password", "§")': "16",
    "page.getByLabel('Password').fill('§')": "16",
    "browser_type element=Password input ref=e3 text=§": "16",
    "10→  - name: DB_PASSWORD\n11→    value: §": "16",
    "-  - name: DB_PASSWORD\n-    value: §": "16",
    "password: |\n  §": "16",
    'variable "db_password" {\n  default = "§"\n}': "16",
    "user,password\nbob,§": "16",
}
ALPHABETS = {"U": string.ascii_uppercase + "234567", "H": "0123456789abcdef"}
CLUES = (
    "npm_",
    "token=",
    'password="',
    "://a:",
    "sk-",
    "eyJ",
    "--token ",
    "curl ",
    "secret_",
    "echo a secret ",
    "password is ",
    "a,password\n",
)
DRAWS = 10


def scanner_finds(text, folder):
    sample = Path(folder, "sample.txt")
    sample.write_text(text + "\n")
    found = SecretsCollection()
    found.scan_file(str(sample))
    return bool(found.data)


def seconds(text):
    started = time.process_time()
    mask_secrets(text)
    return time.process_time() - started


def main():
    draw, ours, theirs = random.Random(0), {}, {}
    with tempfile.TemporaryDirectory() as folder, default_settings():
        for form, size in FORMS.items():
            letters = ALPHABETS.get(size[-1], string.ascii_letters + string.digits)
            words = ["".join(draw.choices(letters, k=int(size.rstrip("UH")))) for _ in range(DRAWS)]
            ours[form] = sum(word[-8:] not in mask_secrets(form.replace("§", word)) for word in words)
            theirs[form] = sum(scanner_finds(form.replace("§", word), folder) for word in words)
    print(
        f"Of {DRAWS * len(FORMS)}: masked {sum(ours.values())}, detect-secrets found {sum(theirs.values())}"
    )
    print("Found more often by detect-secrets:", [form for form in FORMS if theirs[form] > ours[form]])
    for clue in CLUES:
        small, large = seconds(clue * 10_000), seconds(clue * 100_000)
        print(f"{clue!r}: {small:.3f} s, and {large:.3f} s for ten times the text")


if __name__ == "__main__":
    main()
